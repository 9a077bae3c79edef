"""A cell's value, however its file stores it."""

import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from nlgtool import ReadOptions, UserError, read_records
from nlgtool.text.words import words_of
from nlgtool.values.dates import Moment, moment_of
from nlgtool.values.kinds import kind_of
from nlgtool.values.numbers import Number, quantity_of

ID = uuid.UUID("0a1b2c3d-0000-4000-8000-00000000beef")
NOON = datetime(2031, 3, 4, 12, 30, tzinfo=UTC)


def described(path, **options):
    return [record.describe() for record in read_records(path, ReadOptions(**options))]


def parquet(tmp_path, **columns):
    pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    return path


@pytest.mark.parametrize(
    ("value", "kind", "facts"),
    [
        (4.35, pa.float32(), "v[4.35]"),
        (0.1, pa.float16(), "v[0.1]"),
        (0.1 + 0.2, pa.float64(), "v[0.3]"),
        (12.0, pa.float64(), "v[12]"),
        (2.5e-7, pa.float64(), "v[0.00000025]"),
        (float("nan"), pa.float32(), ""),
        (Decimal("120"), pa.decimal128(38, 9), "v[120]"),
        (Decimal("0"), pa.decimal128(38, 9), "v[0]"),
        (Decimal("4.50"), pa.decimal128(9, 2), "v[4.50]"),
        (Decimal("120"), pa.decimal128(9, 0), "v[120]"),
        ("Łódź".encode(), pa.large_binary(), "v[Łódź]"),
        (ID.bytes, pa.binary(16), f"v[{ID}]"),
        (True, pa.bool_(), "v[true]"),
        ("oak", pa.dictionary(pa.int8(), pa.string()), "v[oak]"),
        ([("depth", 4.35)], pa.map_(pa.string(), pa.float32()), "v.depth[4.35]"),
        ({"a": [4.35, None, 2]}, pa.struct({"a": pa.list_(pa.float32())}), "v.a[4.35], v.a[2]"),
        (NOON, pa.timestamp("ms", "Asia/Tokyo"), "v[2031-03-04 21:30:00+09:00]"),
        (1_000_000_001, pa.timestamp("ns"), "v[1970-01-01 00:00:01]"),
        (timedelta(hours=26), pa.duration("ns"), "v[26:00:00]"),
    ],
)
def test_a_parquet_value_is_read_as_it_would_be_typed(value, kind, facts, tmp_path):
    assert described(parquet(tmp_path, v=pa.array([value], kind))) == [facts]


def test_a_uuid_is_an_id(tmp_path):
    (record,) = read_records(parquet(tmp_path, id=pa.array([ID.bytes], pa.uuid()), name=["Ab"]))
    assert record.id == str(ID)


def test_bytes_that_are_no_text_must_be_dropped(tmp_path):
    path = parquet(tmp_path, name=["Ab"], photo=[b"\x89PNG"])
    with pytest.raises(UserError, match=r"'photo'.*--drop-column"):
        described(path)
    assert described(path, drop_columns=("photo",)) == ["name[Ab]"]


@pytest.mark.parametrize(
    ("format_id", "value", "shown"),
    [
        (27, 47911, "2031-03-04"),
        (58, 47911.5, "2031-03-04 12:00:00"),
        (32, 0.75, "18:00:00"),
        (44, -1200, "-$1,200.00"),
        (38, -1200, "-1,200"),
    ],
)
def test_a_built_in_format_is_known_by_its_number(format_id, value, shown, tmp_path):
    (book := openpyxl.Workbook()).active.append(["v"])
    cell = book.active.cell(2, 1, value)
    cell.number_format = "0"
    cell._style.numFmtId = format_id
    book.save(path := tmp_path / "a.xlsx")
    assert described(path) == [f"v[{shown}]"]


def test_a_text_table_keeps_the_signs_of_accounts(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "year;gain;cash\n(1999);(40);$ (1,200.50)\n(2001);15;(3.5%)\n(2002);7,50-;12,-\n2003-;7-;\n"
    )
    assert described(path) == [
        "year[(1999)], gain[-40], cash[-$1,200.50]",
        "year[(2001)], gain[15], cash[-3.5%]",
        "year[(2002)], gain[-7,50], cash[12,-]",
        "year[2003-], gain[-7]",
    ]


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


@pytest.mark.parametrize(
    ("cell", "plain"),
    [
        ("3e-04", "0.0003"),
        ("-4.25E+03", "-4250"),
        ("1,5E-02", "0.015"),
        ("2.0E7", "20000000"),
        ("1e3", "1000"),
    ],
)
def test_an_exponent_is_part_of_its_number(cell, plain):
    assert quantity_of(cell).amount == Decimal(plain)
    assert words_of(f"at {cell} or so") == ("at", plain, "or", "so")


def test_an_exponent_is_written_out_with_its_unit():
    assert Number(group=",").write("1.5e+06 kg") == "1,500,000 kg"
    assert Number(places=2, rounds=True).write("1e+99") == f"1{'0' * 99}.00"


@pytest.mark.parametrize("code", ["12E3", "4E2", "7e-2b", "B2e-4", "1e+999", "3e-4-1"])
def test_a_code_has_no_exponent(code):
    assert not quantity_of(code) and "e" in words_of(code)
