import pytest

from nlgtool.values.amounts import amounts_in
from nlgtool.values.units import converted


@pytest.mark.parametrize(
    ("language", "text", "amount", "unit"),
    [
        ("en", "3 hours and 5 minutes", 185, "duration-minute"),
        ("en", "1h 20m", 80, "duration-minute"),
        ("en", "5 ft 11 in", 71, "length-inch"),
        ("en", "1 3/4 cups", 1.75, "volume-cup"),
        ("en", "four hundred and twelve", 412, None),
        ("en", "one and a half million", 1_500_000, None),
        ("en", "two thirds", 2 / 3, "concentr-dimensionless"),
        ("en", "£7bn", 7e9, "currency-GBP"),
        ("en", "-$5", -5, "currency-USD"),
        ("en", "90 NOK", 90, "currency-NOK"),
        ("en", "2e-03", 0.002, None),
        ("en", "25 mcg", 25, "mass-microgram"),
        ("en", "4 MW", 4, "power-megawatt"),
        ("en", "4 mW", 4, "power-milliwatt"),
        ("en", "400 IU", 400, "other-IU"),
        ("de", "dreihundertzwölf", 312, None),
        ("de", "1,5 Mio. Euro", 1_500_000, "currency-EUR"),
        ("es", "tres mil doscientos", 3200, None),
        ("fr", "12 500 €", 12_500, "currency-EUR"),
        ("zh", "六十三万", 630_000, None),
        ("ja", "8万4200円", 84_200, "currency-JPY"),
        ("ko", "3억 2천만", 320_000_000, None),
    ],
)
def test_a_quantity_is_read_whole(language, text, amount, unit):
    (read,) = amounts_in(text, language)
    assert (read.start, read.end) == (0, len(text)) and read.amount == pytest.approx(amount)
    assert unit in read.units if unit else not read.units


def test_a_range_shares_its_scale_and_unit():
    low, high = amounts_in("30–45k km", "en")
    assert (low.amount, high.amount) == (30_000, 45_000) and low.units == high.units == {"length-kilometer"}


@pytest.mark.parametrize(
    ("text", "bound"),
    [("no more than 5", "at most"), ("more than 5", "over"), ("5+", "at least"), ("moreover 5", "exactly")],
)
def test_a_bound_has_a_direction(text, bound):
    assert [amount.bound for amount in amounts_in(text, "en")] == [bound]


@pytest.mark.parametrize(("language", "text"), [("en", "often tense"), ("de", "Achtung"), ("zh", "十分一般")])
def test_a_part_of_a_word_is_no_number(language, text):
    assert amounts_in(text, language) == []


def test_only_like_measures_convert():
    assert converted(100, "temperature-celsius", "temperature-fahrenheit") == pytest.approx(212)
    assert converted(2, "other-Ah", "other-mAh") == pytest.approx(2000)
    assert converted(1, "mass-gram", "length-meter") is converted(1, "currency-EUR", "currency-USD") is None
