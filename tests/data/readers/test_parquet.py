import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest
from sample_files import described

from nlgtool import UserError, read_records

ID = uuid.UUID("0a1b2c3d-0000-4000-8000-00000000beef")
NOON = datetime(2031, 3, 4, 12, 30, tzinfo=UTC)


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
