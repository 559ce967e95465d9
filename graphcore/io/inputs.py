"""What there is to read: a file, a pattern, a folder of parts, a zip archive or a file object."""

import contextlib
import fnmatch
import glob
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

from graphcore.errors import FileError, InputError, MissingFileError
from graphcore.io.files import as_path, format_suffix, is_packed, is_zip, naming_errors, packed

_START_BYTES = 1 << 13
# What Spark, Hadoop, macOS and people leave beside the data.
_NO_DATA = re.compile(r"[._].*|(readme|license|licence)(\..*)?", re.IGNORECASE)


@dataclass
class Input:
    """One file, which can be opened any number of times.

    Attributes
    ----------
    size : int
        Its bytes as they are stored.
    path : Path or None
        Where it lies on the disk, if it does.
    beside : function
        Gives the file of some name in the same folder or archive, or None.
    """

    name: str
    size: int
    opener: Callable[[], contextlib.AbstractContextManager[IO[bytes]]]
    path: Path | None = None
    beside: Callable[[str], "Input | None"] = lambda _: None
    in_zip: bool = False

    @property
    def suffix(self) -> str:
        """The end of its name that tells the format."""
        return format_suffix(self.name)

    @contextlib.contextmanager
    def open_with_progress(self) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
        """Give its unpacked bytes, and a function for the share that has been read."""
        with naming_errors(self.name), self.opener() as raw, packed(raw, self.name, "rb") as file:
            yield file, lambda: raw.tell() / max(self.size, 1)

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Give its unpacked bytes."""
        with self.open_with_progress() as (file, _):
            yield file

    def read(self) -> bytes:
        """Give all its bytes."""
        with self.open() as file:
            return file.read()

    def text(self, encoding: str) -> str:
        """Give all its text, with a line feed for each line end."""
        with self.open() as raw, io.TextIOWrapper(raw, encoding) as file:
            return file.read().removeprefix("\ufeff")

    @cached_property
    def start(self) -> bytes:
        """Its first bytes, after any byte-order mark."""
        with self.open() as file:
            return file.read(_START_BYTES).removeprefix(b"\xef\xbb\xbf")

    def for_library(self) -> Any:
        """Give what a library reads quickest: the open file on the disk, or else its bytes."""
        plain = self.path is not None and not is_packed(self.name)
        return self.open() if plain else contextlib.nullcontext(io.BytesIO(self.read()))


def find_inputs(source: Any, member: str | None = None) -> list[Input]:
    """List the files that a source means, in order. `member` chooses within a zip archive."""
    if isinstance(source, list | tuple):
        found = [own for each in source for own in find_inputs(each, member)]
    elif hasattr(source, "read"):
        data, name = source.read(), getattr(source, "name", None)
        name = name if isinstance(name, str) else "the file"
        # What `gzip.open` gives has the packed file's name, but not its bytes.
        is_raw = isinstance(getattr(source, "raw", source), io.FileIO | io.BytesIO)
        name = str(PurePath(name).with_suffix("")) if is_packed(name) and not is_raw else name
        own = _in_memory(name, data.encode() if isinstance(data, str) else data)
        found = _unzipped(own, member)
    else:
        found = [own for path in _paths(as_path(source)) for own in _unzipped(_file(path), member)]
    if not found:
        raise MissingFileError(f"{source} holds no files")
    return found


def _in_order(name: object) -> list[Any]:
    """Sort ``part-2`` before ``part-10``."""
    pieces = re.split(r"(\d+)", str(name))
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def _paths(path: Path) -> list[Path]:
    with naming_errors(path):
        if path.is_dir():
            found = [own for own in path.iterdir() if not _NO_DATA.fullmatch(own.name)]
        elif not path.exists() and glob.has_magic(str(path)):
            found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
            found = [own for own in found if own.is_file() and not own.name.startswith("_")]
            if not found:
                raise MissingFileError(f"{path}: no file matches")
        else:
            return [path]
    if folder := next((own for own in found if own.is_dir()), None):
        raise InputError(f"{path} holds the folder {folder.name}; name its parts, as in '*/*.csv'")
    return sorted(found, key=_in_order)


def _in_memory(name: str, data: bytes) -> Input:
    return Input(name, len(data), lambda: io.BytesIO(data))


def _file(path: Path) -> Input:
    def beside(name: str) -> Input | None:
        return _file(path.parent / name) if (path.parent / name).is_file() else None

    with naming_errors(path):
        if not path.is_file():
            # A pipe can be read only once.
            return _in_memory(str(path), path.read_bytes())
        return Input(str(path), path.stat().st_size, lambda: path.open("rb"), path, beside)


def _unzipped(archive: Input, member: str | None) -> list[Input]:
    if not is_zip(archive.name):
        return [archive]

    @contextlib.contextmanager
    def opened(name: str | None = None) -> Iterator[Any]:
        with archive.open() as file, contextlib.ExitStack() as stack:
            try:
                whole = stack.enter_context(zipfile.ZipFile(file))
                chosen = whole if name is None else stack.enter_context(whole.open(name))
            except RuntimeError as error:
                raise FileError(f"cannot read {archive.name}: {error}") from error
            yield chosen

    with opened() as whole:
        sizes = {own.filename: own.file_size for own in whole.infolist() if not own.is_dir()}

    def entry(name: str) -> Input:
        def beside(other: str) -> Input | None:
            other = os.fspath(PurePath(name).parent / other).replace(os.sep, "/")
            return entry(other) if other in sizes else None

        return Input(
            f"{archive.name}/{name}", sizes[name], lambda: opened(name), None, beside, True
        )

    names = [name for name in sizes if not _NO_DATA.fullmatch(PurePath(name).name)]
    if member is not None:
        exact = [name for name in sizes if member in (name, PurePath(name).name)]
        if not (names := exact or fnmatch.filter(names, member)):
            raise MissingFileError(f"{archive.name} has no {member!r}, but {', '.join(sizes):.300}")
    return [entry(name) for name in sorted(names, key=_in_order)]
