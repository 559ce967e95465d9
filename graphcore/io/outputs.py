"""Where a writer's bytes go. Its files appear only once all of them are whole."""

import contextlib
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO, Any

from graphcore.errors import FileError, InputError
from graphcore.io.files import as_path, is_packed, is_zip, packed, with_format_suffix
from graphcore.store.atomic import replacing


class Output(contextlib.ExitStack):
    """A file, and any beside it or within it. Leaving the context puts them in place."""

    def __init__(self, target: Any, *, durable: bool = False) -> None:
        super().__init__()
        self._file = target if hasattr(target, "write") else None
        self.path = None if self._file else as_path(target)
        self.name = str(self.path) if self.path else str(getattr(target, "name", "the file"))
        self._durable = durable
        self._zip: zipfile.ZipFile | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it is an ordinary file on the disk, in which a writer may seek."""
        packing = is_packed(self.name) or is_zip(self.name)
        return (
            self.path is not None
            and not packing
            and (self.path.is_file() or not self.path.exists())
        )

    @contextlib.contextmanager
    def open(self, suffix: str | None = None) -> Iterator[IO[bytes]]:
        """Give the file, or one whose name has another suffix."""
        own = PurePath(self.name)
        name = own.stem if is_zip(own) else own.name
        if suffix is not None and self._file:
            raise InputError("this format has several files, so it needs a path")
        with self._create(
            Path(own).parent, name if suffix is None else with_format_suffix(name, suffix)
        ) as file:
            yield file

    def make_folder(self, names: list[str]) -> None:
        """Get ready to `open_within`. Another file there would be read as part of the graph."""
        if self.path is None:
            raise InputError("this format has several files, so it needs a path")
        if is_zip(self.path):
            return
        try:
            self.path.mkdir(exist_ok=True)
            others = {own.name for own in self.path.iterdir() if own.name[0] != "."} - set(names)
        except OSError as error:
            raise FileError(f"cannot make the folder {self.path}: {error.strerror}") from error
        if others:
            raise InputError(f"{self.path} already holds {min(others)}; choose an empty folder")

    def open_within(self, name: str) -> contextlib.AbstractContextManager[IO[bytes]]:
        """Give a file in the folder or the zip archive."""
        return self._create(Path(self.name), name)

    @contextlib.contextmanager
    def _create(self, folder: Path, name: str) -> Iterator[IO[bytes]]:
        if self._file:
            buffer = io.BytesIO()
            yield buffer
            self._deliver(self._file, buffer.getvalue())
        elif is_zip(self.name):
            if self._zip is None:
                raw = self.enter_context(replacing(Path(self.name)))
                archive = zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED, compresslevel=3)
                self._zip = self.enter_context(archive)
            with self._zip.open(name, "w", force_zip64=True) as entry:
                yield entry
        else:
            raw = self.enter_context(replacing(folder / name, durable=self._durable))
            with packed(raw, name, "wb") as file:
                yield file
            raw.flush()

    def _deliver(self, file: Any, data: bytes) -> None:
        try:
            file.write(data.decode() if isinstance(file, io.TextIOBase) else data)
        except UnicodeDecodeError:
            raise InputError(f"this format is not text; open {self.name} in binary mode") from None
