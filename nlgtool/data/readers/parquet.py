"""A Parquet file's rows, with each value as a person would type it."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy
import pyarrow
import pyarrow.parquet

from nlgtool.data.readers.cell_formats import as_shown
from nlgtool.data.readers.options import ReadOptions
from nlgtool.data.record import field_name
from nlgtool.errors import UserError
from nlgtool.files import open_bytes

_BATCH_ROWS = 1000
_UUID_BYTES = pyarrow.binary(16)  # How most programs store one.
_CENTS = 2  # Decimal places. A column that has more is only padded with them.


def parquet_rows(path: Path, options: ReadOptions) -> Iterator[dict[str, Any]]:
    with open_bytes(path) as stream:
        try:
            for batch in pyarrow.parquet.ParquetFile(stream).iter_batches(_BATCH_ROWS):
                names = [name for name in batch.schema.names if not name.startswith("__index_level")]
                if twice := [name for name in names if names.count(name) > 1]:
                    raise UserError(f"{path}: two columns are named '{twice[0]}'")
                columns = [_column(path, name, batch[name], options) for name in names]
                yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        except (pyarrow.ArrowException, OSError) as error:
            raise UserError(f"{path}: not a readable Parquet file ({error})") from error


def _column(path: Path, name: str, values: Any, options: ReadOptions) -> list[Any]:
    try:
        return [_plain(value, options.encoding or "utf-8") for value in values]
    except (ValueError, OverflowError, LookupError) as error:
        if field_name(name) in map(field_name, options.drop_columns):
            return [str(values.type)] * len(values)  # The field must still be there, to be dropped by name.
        raise UserError(
            f"{path}: the column '{name}' cannot be read as text ({error}). Leave it out with --drop-column."
        ) from error


def _plain(value: Any, encoding: str) -> Any:
    if not value.is_valid:
        return None
    match value:
        case pyarrow.StringScalar() | pyarrow.LargeStringScalar() | pyarrow.StringViewScalar():
            return value.as_py()
        case pyarrow.DictionaryScalar():
            return _plain(value.value, encoding)
        case pyarrow.MapScalar():
            return {_plain(entry[0], encoding): _plain(entry[1], encoding) for entry in value.values}
        case pyarrow.StructScalar():
            return {key: _plain(inner, encoding) for key, inner in value.items()}
        case pyarrow.ListScalar():
            return [_plain(item, encoding) for item in value.values]
        case pyarrow.BinaryScalar() if value.type == _UUID_BYTES:
            return str(UUID(bytes=value.as_py()))
        case pyarrow.BinaryScalar():
            return value.as_py().decode(encoding)
        case pyarrow.HalfFloatScalar() | pyarrow.FloatScalar() | pyarrow.DoubleScalar():
            return _float(numpy.dtype(f"f{value.type.byte_width}").type(value.as_py()))
        # Python's times stop at microseconds.
        case pyarrow.TimestampScalar():
            return str(value.cast(pyarrow.timestamp("us", value.type.tz), safe=False).as_py())
        case pyarrow.Time64Scalar():
            return str(value.cast(pyarrow.time64("us"), safe=False).as_py())
        case pyarrow.DurationScalar():
            return as_shown(value.cast(pyarrow.duration("us"), safe=False).as_py(), "[h]:mm:ss")
    own = value.as_py()
    if isinstance(own, Decimal):
        return f"{own:f}" if value.type.scale <= _CENTS else f"{own:f}".rstrip("0").rstrip(".")
    return own if isinstance(own, int) else str(own)


def _float(number: Any) -> str | None:
    """The fewest digits that give this number at its own width, without the noise that arithmetic leaves."""
    if numpy.isnan(number):
        return None
    digits = None if number.is_integer() else 15
    return numpy.format_float_positional(number, digits, fractional=False, trim="-")
