import pytest

from nlgtool.values.dates import Moment, moment_of
from nlgtool.values.kinds import kind_of


@pytest.mark.parametrize(
    "cell",
    [
        "2031-03-04 21:30:00+09:00",
        "2031-03-04T21:30:00.123456Z",
        "2031-03-04T21:30-05:00",
        "2031-03-04 21:30:00.5-05",
        "2031-03-04 21:30:00 -0500",
        "2031-03-04 21:30:00 UTC",
        "2031-03-04T21:30:00+01:00[Europe/Paris]",
        "Tue, 04 Mar 2031 21:30:00 GMT",
        "4 March 2031, 9:30 pm CEST",
        "2031년 3월 4일 21:30",
        "4-Mar-31 21:30",
    ],
)
def test_a_time_is_read_by_the_clock_of_its_own_zone(cell):
    assert moment_of(cell) == Moment(2031, 3, 4, 21, 30) and kind_of(cell) == "date"


@pytest.mark.parametrize(
    "cell", ["09:00-11:00", "2031-03-04 09:00-11:00", "1:23:45.67", "9:30 BUS", "45:00+2"]
)
def test_a_span_or_a_lap_is_no_time(cell):
    assert moment_of(cell) is None
