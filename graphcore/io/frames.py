"""Files that are tables with types of their own. Libraries parse them."""

import contextlib
import io
import json
from collections.abc import Iterator

import polars as pl

from graphcore.errors import GraphError, InputError
from graphcore.io.cells import typed
from graphcore.io.inputs import Input
from graphcore.io.limits import check_depth, json_depth


@contextlib.contextmanager
def parsing(source: Input, format: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's errors into one that names the file."""
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException)
    try:
        yield
    except GraphError:
        raise
    except errors as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{source.name} is not a whole {format} file: {reason:.300}") from error


def parquet_frame(source: Input) -> pl.DataFrame:
    """Read a Parquet file."""
    with source.for_library() as file, parsing(source, "Parquet"):
        return pl.read_parquet(file)


def named_index(source: Input) -> str | None:
    """Give the name of the index, if pandas wrote a Parquet file with one."""
    with source.for_library() as file, parsing(source, "Parquet", ValueError, KeyError, TypeError):
        names = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get(
            "index_columns", []
        )
    return next((own for own in names if isinstance(own, str) and own[:2] != "__"), None)


def arrow_frame(source: Input) -> pl.DataFrame:
    """Read an Arrow file or stream."""
    read = pl.read_ipc if source.start.startswith(b"ARROW1") else pl.read_ipc_stream
    with source.for_library() as file, parsing(source, "Arrow"):
        return read(file)


def orc_frame(source: Input) -> pl.DataFrame:
    """Read an ORC file."""
    import pyarrow as pa
    from pyarrow import orc

    with source.for_library() as file, parsing(source, "ORC", pa.ArrowException, OSError):
        return pl.DataFrame(orc.read_table(file))


def json_bytes(source: Input, encoding: str) -> bytes:
    """Give JSON that is safe to parse. Python writes NaN, which JSON lacks, so that is null."""
    text = source.text(encoding)
    if "NaN" in text:
        text = pl.Series([text]).str.replace_all(r'("(?:[^"\\]|\\.)*")|NaN', "${1}\0").item()
        text = text.replace('"\0', '"').replace("\0", "null")
    data = text.strip().encode()
    check_depth(json_depth(data))
    return data


def with_dates(frame: pl.DataFrame, where: str, day_first: bool | None, *kept: str) -> pl.DataFrame:
    """Read the columns of text that hold dates, for which JSON has no type."""
    text = (c for c in frame if c.dtype == pl.String and c.name not in kept)
    found = (typed(column, ".", where, day_first=day_first) for column in text)
    return frame.with_columns(column for column in found if column.dtype.is_temporal())


def parsed_json(data: bytes, *, by_line: bool) -> pl.DataFrame:
    """Parse what `json_bytes` gave. Polars names no line in its errors, so Python is asked then."""
    try:
        read = pl.read_ndjson if by_line else pl.read_json
        return read(io.BytesIO(data), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        for number, text in enumerate(data.decode().split("\n") if by_line else [data.decode()]):
            try:
                json.loads(text.strip() or "0", parse_int=float, parse_constant=_refuse_constant)
            except json.JSONDecodeError as error:
                raise InputError(f"line {number + error.lineno} is not JSON: {error.msg}") from None
        raise


def _refuse_constant(word: str) -> None:
    raise InputError(f"it has {word}, which JSON lacks; write null instead")


def json_frame(source: Input, encoding: str) -> pl.DataFrame:
    """Read an object on each line, or a list of objects."""
    data = json_bytes(source, encoding)
    return parsed_json(data, by_line=not data.startswith(b"[")) if data else pl.DataFrame()
