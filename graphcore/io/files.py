"""File names, and the packing that they tell of."""

import bz2
import contextlib
import gzip
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any

from graphcore.errors import FileError, GraphError, InputError, InputTypeError, MissingFileError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PathLike = str | os.PathLike[str]

_PACKINGS: dict[str, Callable[[Any, Any], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 3, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


def as_path(path: object) -> Path:
    """Check a file name."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"expected a file name, not {type(path).__name__}")
    return Path(path).expanduser()


def is_packed(name: PathLike) -> bool:
    """Tell a name such as ``edges.csv.gz``."""
    return PurePath(name).suffix.lower() in _PACKINGS


def is_zip(name: PathLike) -> bool:
    """Tell the name of a zip archive."""
    return PurePath(name).suffix.lower() == ".zip"


def format_suffix(name: PathLike) -> str:
    """Give the suffix that tells the format, which is the one before that of any packing."""
    path = PurePath(name)
    return PurePath(path.stem if is_packed(path) or is_zip(path) else path).suffix.lower()


def with_format_suffix(name: str, suffix: str) -> str:
    """Give the last part of a name with another format, and the same packing."""
    path = PurePath(name)
    packing = path.suffix if is_packed(path) else ""
    return PurePath(path.name.removesuffix(packing)).stem + suffix + packing


def packed(file: IO[bytes], name: PathLike, mode: str) -> contextlib.AbstractContextManager[Any]:
    """Read or write a file through the packing that its name tells, and leave it open."""
    packing = _PACKINGS.get(PurePath(name).suffix.lower())
    return packing(file, mode) if packing else contextlib.nullcontext(file)


@contextlib.contextmanager
def naming_errors(name: PathLike) -> Iterator[None]:
    """Turn what can go wrong in reading a file into errors that name it."""
    try:
        yield
    except GraphError:
        raise
    except FileNotFoundError as error:
        raise MissingFileError(f"{name}: no such file") from error
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zstd.ZstdError,
        zipfile.BadZipFile,
    ) as error:
        raise FileError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{name} is not text in the encoding {getattr(error, 'encoding', 'given')}; "
            "name its encoding, as in encoding='cp1252' or encoding='utf-16'"
        ) from error


@contextlib.contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading, unpacking it if its name says so."""
    with naming_errors(path), path.open("rb") as raw, packed(raw, path, "rb") as file:
        yield file
