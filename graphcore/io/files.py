"""Opening files, with decompression and errors that name the file."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from graphcore.errors import FileError, InputError, InputTypeError, MissingFileError

PathLike = str | os.PathLike[str]


def as_path(path: object) -> Path:
    """Check a file name."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"expected a file name, not {type(path).__name__}")
    return Path(path).expanduser()


def format_suffix(path: Path) -> str:
    """Give the suffix that tells the format, which is the one before ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading, decompressing it if its name says so."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file  # type: ignore[misc]
    except FileNotFoundError as error:
        raise MissingFileError(f"{path}: no such file") from error
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in the encoding {getattr(error, 'encoding', 'given')}; "
            "name its encoding, as in encoding='cp1252' or encoding='utf-16'"
        ) from error
