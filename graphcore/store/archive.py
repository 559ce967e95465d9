"""One file that holds named arrays and tables, and a JSON description of them.

docs/storage.md specifies the layout. Arrays are opened by memory map, and each entry is
checked against its checksum when it is first used.
"""

import io
import json
import math
import mmap
import struct
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import polars as pl
import xxhash

from graphcore.errors import DamagedFileError, FileError, InputTypeError, MissingFileError
from graphcore.kernels.arrays import Array
from graphcore.store.atomic import replacing

VERSION = 1
_MAGIC = b"\x89GXS\r\n\x1a\n"
# Magic, version, and the offset, length and checksum of the description.
_HEADER = struct.Struct("<8sQQQQ")
_ALIGNMENT = 64
_MIN_SHARED_BYTES = 1 << 22
_ARRAY_KINDS = "biuf"

Entry = Array | pl.DataFrame


class OtherVersionError(DamagedFileError):
    """An archive may be whole, but for another graphcore, so nothing should try to repair it."""


def checksum(data: Any) -> int:
    """Give the XXH3 hash of some contiguous bytes or array."""
    return xxhash.xxh3_64_intdigest(_bytes_of(data) if isinstance(data, np.ndarray) else data)


def _bytes_of(array: Array) -> Any:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def save(path: Path, kind: str, facts: Mapping[str, Any], entries: Mapping[str, Entry]) -> None:
    """Write an archive of some `kind`, atomically and durably. `facts` must suit JSON."""
    with replacing(path, durable=True) as file:
        write_archive(file, kind, facts, entries)


def write_archive(
    file: IO[bytes], kind: str, facts: Mapping[str, Any], entries: Mapping[str, Entry]
) -> None:
    """Write an archive to an empty file, in which it must be possible to seek."""
    file.write(bytes(_HEADER.size))
    listed = {}
    for name, entry in entries.items():
        file.write(bytes(-file.tell() % _ALIGNMENT))
        data, details = _serialise(name, entry)
        place = {"offset": file.tell(), "length": len(data), "checksum": checksum(data)}
        listed[name] = details | place
        file.write(data)
    description = json.dumps({"kind": kind, "facts": facts, "entries": listed}).encode()
    header = _HEADER.pack(_MAGIC, VERSION, file.tell(), len(description), checksum(description))
    file.write(description)
    file.seek(0)
    file.write(header)


def _serialise(name: str, entry: Entry) -> tuple[Any, dict[str, Any]]:
    if isinstance(entry, pl.DataFrame):
        if pl.Object in entry.dtypes:
            raise InputTypeError(f"{name} has a column of Python objects, which cannot be stored")
        buffer = io.BytesIO()
        if entry.width:
            entry.rechunk().write_ipc(
                buffer, compression="uncompressed", record_batch_size=max(entry.height, 1)
            )
        wide = {"wide": True} if "Int128" in str(entry.dtypes) else {}
        return buffer.getbuffer(), {"rows": entry.height} | wide
    if entry.dtype.kind not in _ARRAY_KINDS:
        raise InputTypeError(f"{name} has the type {entry.dtype}, which cannot be stored")
    array = entry.astype(entry.dtype.newbyteorder("<"), copy=False)
    return _bytes_of(array), {"dtype": array.dtype.str, "shape": array.shape}


def _table(data: memoryview, *, wide: Any) -> pl.DataFrame:
    """PyArrow shares the bytes where Polars would copy them, but lacks `wide` integers."""
    if wide or len(data) < _MIN_SHARED_BYTES:
        return pl.read_ipc(bytes(data))
    import pyarrow as pa

    table = pa.ipc.open_file(pa.py_buffer(data)).read_all()
    table.validate(full=True)
    return cast("pl.DataFrame", pl.from_arrow(table, rechunk=False))


def _mapped(path: Path) -> mmap.mmap | bytearray:
    """Map a file copy-on-write, so that kernels see ordinary arrays and the file never changes."""
    how: dict[str, Any] = {"access": mmap.ACCESS_COPY}
    if sys.platform == "linux":
        # Otherwise Linux refuses a file that is larger than its memory.
        how = {"flags": mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0x4000)}
    try:
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, **how) if path.stat().st_size else bytearray()
    except FileNotFoundError as error:
        raise MissingFileError(f"{path}: no such file") from error
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}") from error


class Archive:
    """An open archive. Opening checks its header, its description and its size.

    Attributes
    ----------
    facts : dict
        What was saved beside the entries.
    """

    def __init__(self, path: Path, kind: str, content: bytes | None = None) -> None:
        self._path = path
        self._map = _mapped(path) if content is None else bytearray(content)
        if len(header := bytes(self._map[: _HEADER.size])) < _HEADER.size or header[:8] != _MAGIC:
            raise self.damaged(f"it is not a graphcore {kind}")
        _, version, offset, length, expected = _HEADER.unpack(header)
        if version != VERSION:
            raise OtherVersionError(
                f"cannot use {path}: it has format version {version}, and this graphcore reads "
                f"{VERSION}"
            )
        if offset + length != len(self._map):
            raise self.damaged(f"it has {len(self._map):,} bytes, not {offset + length:,}")
        text = self._bytes(
            {"offset": offset, "length": length, "checksum": expected}, "its description"
        )
        try:
            description = json.loads(bytes(text))
            self.facts: dict[str, Any] = dict(description["facts"])
            self._entries: dict[str, dict[str, Any]] = dict(description["entries"])
            found = description["kind"]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise self.damaged("its description cannot be read") from error
        if found != kind:
            raise self.damaged(f"it is a {found}, not a {kind}")

    def damaged(self, reason: str) -> DamagedFileError:
        """Make the error for something that is wrong with this file."""
        return DamagedFileError(f"cannot use {self._path}: {reason}")

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def _bytes(self, place: Mapping[str, Any], what: str) -> memoryview:
        data = memoryview(self._map)[place["offset"] : place["offset"] + place["length"]]
        if len(data) != place["length"] or checksum(data) != place["checksum"]:
            raise self.damaged(f"{what} is damaged")
        return data

    def array(self, name: str) -> Array:
        """Give an array, without copying it."""
        try:
            entry = self._entries[name]
            dtype, shape = np.dtype(str(entry["dtype"])), entry["shape"]
            if (
                dtype.kind not in _ARRAY_KINDS
                or math.prod(shape) * dtype.itemsize != entry["length"]
            ):
                raise self.damaged(f"{name} has an impossible type or shape")
            return np.frombuffer(self._bytes(entry, name), dtype).reshape(shape)
        except (KeyError, TypeError, ValueError) as error:
            raise self.damaged(f"{name} is missing or wrongly described") from error

    def table(self, name: str) -> pl.DataFrame:
        """Give a table. A large one is not copied."""
        try:
            entry = self._entries[name]
            data = self._bytes(entry, name)
            table = (
                _table(data, wide=entry.get("wide"))
                if len(data)
                else pl.DataFrame(height=entry["rows"])
            )
        except (
            KeyError,
            TypeError,
            ValueError,
            OverflowError,
            NotImplementedError,
            pl.exceptions.PolarsError,
        ) as error:
            raise self.damaged(f"{name} is missing or wrongly described") from error
        if table.height != entry["rows"]:
            raise self.damaged(f"{name} has the wrong number of rows")
        return table
