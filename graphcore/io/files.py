"""Opening files, with decompression, atomic writes and errors that name the file."""

import gzip
import os
import secrets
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


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all. Devices and pipes are written directly."""
    direct = path.exists() and not path.is_file()
    target = path if direct else path.resolve()
    draft = target if direct else target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with draft.open("wb") as file:
            if not direct and target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        if not direct:
            draft.replace(target)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if not direct and draft.exists():
            draft.unlink()
