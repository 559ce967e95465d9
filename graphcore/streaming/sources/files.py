"""A file that grows, and a folder into which files arrive."""

import contextlib
import os
import time
from pathlib import Path
from typing import IO, Any

import polars as pl

from graphcore.arguments import flag
from graphcore.errors import FileError, InputError, InputTypeError, MissingFileError
from graphcore.graph.tables import rename_reserved
from graphcore.io.adjusting import as_integers
from graphcore.io.edge_list import EDGES, Wanted, id_positions, refuse_unlikely_endpoints
from graphcore.io.files import (
    PathLike,
    as_path,
    format_suffix,
    is_packed,
    naming_errors,
    open_binary,
)
from graphcore.io.frames import parquet_frame
from graphcore.io.inputs import find_inputs
from graphcore.io.limits import MAX_ROW_CHARACTERS
from graphcore.io.options import wants_text
from graphcore.store.archive import checksum
from graphcore.streaming.row_buffer import joined_rows
from graphcore.streaming.sources.base import TextSource, refuse_long_line
from graphcore.streaming.sources.tables import stream_of
from graphcore.streaming.stream import Stream
from graphcore.streaming.times import seconds

_MARK_BYTES = 1 << 10
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", "~")


class _FileLines(TextSource):
    """Reads on from ``place["offset"]``, in one file at a time."""

    replayable = True

    def __init__(self, path: PathLike, follow: bool, format: str, options: Any) -> None:
        super().__init__(format, options)
        self.path, self.follow = as_path(path), flag("follow", follow)
        self.files = contextlib.ExitStack()

    @property
    def name(self) -> str:
        return str(self.path)

    def close(self) -> None:
        self.files.close()

    def begin(self, path: Path, *, afresh: bool) -> IO[bytes]:
        self.files.close()
        if afresh:
            self.place |= {"offset": 0, "lines": 0}
            self.parser.begin_file()
        return self.files.enter_context(open_binary(path))

    def next_lines(self, file: IO[bytes], where: str, *, is_whole: bool) -> bytes:
        """Give some whole lines. The last needs no line end if the file `is_whole`."""
        with naming_errors(where):
            file.seek(self.place["offset"])
            data = file.read(self.max_bytes)
            if not data.endswith(b"\n"):
                data += (rest := file.readline(2 * MAX_ROW_CHARACTERS))
                refuse_long_line(len(rest), where)
        data = data if is_whole else data[: data.rfind(b"\n") + 1]
        self.place["offset"] += len(data)
        return data + b"\n" * (data[-1:] not in (b"", b"\n"))


def _mark(file: IO[bytes], offset: int) -> int:
    """Give a checksum of the first bytes and of those before an offset, to know the file by."""
    ends = (0, max(0, offset - _MARK_BYTES))
    return checksum(b"".join(os.pread(file.fileno(), min(offset, _MARK_BYTES), at) for at in ends))


class _File(_FileLines):
    def open(self, position: Any) -> None:
        super().open(position)
        self._is_packed = is_packed(self.path)
        if self._is_packed and self.follow:
            raise InputError(f"{self.path} is packed, so it cannot grow; pass follow=False")
        if not self.place.get("offset"):
            self._file = self.begin(self.path, afresh=True)
            return
        # It may have been rotated, to a name that starts the same.
        rotated = sorted(p for p in self.path.parent.iterdir() if p.name.startswith(self.path.stem))
        for path in (self.path, *rotated):
            if path.is_file():
                self._file = self.begin(path, afresh=False)
                if self._is_same():
                    return
        raise InputError(
            f"{self.path} is no longer the file of which {self.place['lines']:,} lines were read; "
            "put that back, or choose another checkpoint folder"
        )

    def _is_same(self) -> bool:
        return bool(self.place["mark"] == _mark(self._file, self.place["offset"]))

    def _is_rotated(self) -> bool:
        try:
            # A writer may go on with the old file until it has written to the new.
            status = self.path.stat()
            return status.st_size > 0 and not os.path.samestat(
                status, os.fstat(self._file.fileno())
            )
        except FileNotFoundError:
            return False

    def _lines(self, *, is_whole: bool) -> bytes:
        offset = self.place["offset"]
        before = (
            b"\n" if self._is_packed or not offset else os.pread(self._file.fileno(), 1, offset - 1)
        )
        data = self.next_lines(self._file, self.name, is_whole=is_whole)
        if data and before not in b"\r\n":
            # The last run ended on a line without a line end, which has now gone on.
            rest, _, data = data.partition(b"\n")
            if rest.strip():
                where = f"{self.name}, line {self.place['lines']}"
                reason = "it grew after it was read"
                self.reject(where, rest.decode(errors="replace"), reason)
            return data or self._lines(is_whole=is_whole)
        return data

    def read(self) -> pl.DataFrame | None:
        if self.follow and self.place["offset"] and not self._is_same():
            # It was cut back in place, as by logrotate's copytruncate.
            self._file = self.begin(self.path, afresh=True)
        is_rotated = self._is_rotated()
        data = self._lines(is_whole=is_rotated or not self.follow)
        if not data and is_rotated:
            # An editor or rsync puts a longer copy in its place, and that is no new file.
            self._file = self.begin(self.path, afresh=False)
            if not (self.place["offset"] and self._is_same()):
                self._file = self.begin(self.path, afresh=True)
            data = self._lines(is_whole=not self.follow)
        self.finished = not (data or self.follow)
        self.place["mark"] = _mark(self._file, self.place["offset"])
        return self.parse(data, self.name) if data else None


class _Directory(_FileLines):
    """``place["seen"]`` has the size, time and mark of each begun file that is still there."""

    def __init__(
        self, path: PathLike, pattern: str, settle: Any, follow: bool, format: str, options: Any
    ) -> None:
        super().__init__(path, follow, format, options)
        self._pattern, self._settle, self._options = pattern, seconds(settle, "settle"), options
        self._file: IO[bytes] | None = None
        self._waiting: list[Path] = []
        self._folder = self.path

    def open(self, position: Any) -> None:
        super().open(
            position or {"place": {"seen": {}, "file": None}, "parser": self.parser.save()}
        )
        if not self.path.is_dir():
            raise MissingFileError(f"{self.path}: no such folder")
        if name := self.place["file"]:
            self._file = self.begin(self.path / name, afresh=False)
            if _differ(_facts(self.path / name), self.place["seen"][name]):
                raise InputError(f"{self.path / name} changed while it was half read; put it back")

    def _look(self) -> bool:
        """List the new files that have settled, and tell whether there are any that have not."""
        seen, present, is_unsettled = self.place["seen"], set(), False
        for path in sorted(self.path.iterdir(), reverse=True):
            if path.name.startswith((".", "_")) or path.name.endswith(_UNFINISHED):
                continue
            with contextlib.suppress(FileNotFoundError):
                status, known = path.stat(), seen.get(path.name)
                if not path.is_file() or not path.match(self._pattern):
                    continue
                present.add(path.name)
                if known and known[:2] == [status.st_size, status.st_mtime_ns]:
                    continue
                if abs(time.time() - status.st_mtime) < self._settle:
                    is_unsettled = True
                elif not known or not known[0]:
                    # It is new, or was empty when it was read.
                    self._waiting.append(path)
                else:
                    seen[path.name] = _facts(path)
                    if _differ(seen[path.name], known):
                        self.reject(
                            str(path),
                            "",
                            "it changed after it was read; rename whole files into place",
                        )
        self.place["seen"] = {name: facts for name, facts in seen.items() if name in present}
        return is_unsettled

    def read(self) -> pl.DataFrame | None:
        # Until it has looked, there may be more files.
        may_be_more = bool(self._waiting or self._file) or self._look()
        frames, room = list[tuple[Path, Any]](), self.max_bytes
        while room > 0 and (self._file or self._waiting):
            path = self.path / self.place["file"] if self._file else self._waiting.pop()
            try:
                rows, size = self._next_rows(path)
            except (FileError, InputError) as error:
                self.reject(str(path), "", str(error))
                rows, size, self._file, self.place["file"] = None, 1, None, None
            frames += [] if rows is None else [(path, rows)]
            room -= size
        self.finished = not (self.follow or may_be_more or room < self.max_bytes)
        try:
            return joined_rows([rows for _, rows in frames]) if frames else None
        except InputTypeError as error:
            raise InputTypeError(f"from {frames[0][0]} to {frames[-1][0].name}: {error}") from None

    def _next_rows(self, path: Path) -> tuple[pl.DataFrame | None, int]:
        """Give some rows of a file, and the bytes that they took."""
        if self._file is None:
            self.place["seen"][path.name] = facts = _facts(path)
            if format_suffix(path) in (".parquet", ".pq"):
                return self._table(path), facts[0]
            self._file, self.place["file"] = self.begin(path, afresh=True), path.name
        if data := self.next_lines(self._file, str(path), is_whole=True):
            return self.parse(data, str(path)), len(data)
        self._file = self.place["file"] = None
        return None, 0

    def _table(self, path: Path) -> pl.DataFrame:
        table = parquet_frame(*find_inputs(path))
        if self.parser.format != "edges":
            return table
        wanted = Wanted(str(path), EDGES, (self._options.get("src"), self._options.get("dst")))
        refuse_unlikely_endpoints(table.columns, table, wanted)
        ends = [table.columns[i] for i in id_positions(table.columns, wanted)]
        ids = [table[name].alias(new) for name, new in zip(ends, ("src", "dst"), strict=True)]
        if (is_text := wants_text(self._options.get("id_type"))) is not None:
            ids = [own.cast(pl.String) if is_text else as_integers(own) for own in ids]
        return pl.DataFrame([*rename_reserved(table.drop(ends), ("src", "dst")), *ids])


def _differ(facts: list[int], earlier: list[int]) -> bool:
    """Compare sizes and marks. A file that was only touched is the same."""
    (size, _, mark), (old_size, _, old_mark) = facts, earlier
    return (size, mark) != (old_size, old_mark)


def _facts(path: Path) -> list[int]:
    """Give a file's size, its time of change and its mark."""
    with open_binary(path) as file:
        status = os.fstat(file.fileno())
        return [status.st_size, status.st_mtime_ns, _mark(file, status.st_size)]


def from_file(
    path: PathLike, format: str = "lines", *, follow: bool = True, **options: Any
) -> Stream:
    r"""Make a stream of a text file's lines, and of those that are added, even if it is rotated.

    Parameters
    ----------
    path : str or path
    format : {"lines", "csv", "json", "edges"}
        A column ``line``; delimited text; a JSON object on each line; or an edge list as
        `graphcore.read` understands it, with the ends as ``src`` and ``dst``.
    follow : bool
        False ends the stream at the end of the file.
    **options
        ``schema``, a dict of types by column; ``required``, the columns that may not be empty;
        ``max_bytes`` for a batch; and of `graphcore.read`, ``columns``, ``header``, ``separator``,
        ``quote``, ``comments``, ``decimal``, ``day_first``, ``skip_rows`` and ``encoding``, and for
        edges ``src``, ``dst`` and ``id_type``.

    Examples
    --------
    >>> _ = Path("paid.csv").write_text("who;amount\nann;2,5\n")
    >>> [batch.rows() for batch in gx.streaming.from_file("paid.csv", "csv", follow=False)]
    [[('ann', 2.5)]]
    """
    return stream_of("from_file", lambda: _File(path, follow, format, options))


def from_directory(
    path: PathLike,
    format: str = "lines",
    *,
    pattern: str = "*",
    settle: Any = "1s",
    follow: bool = True,
    **options: Any,
) -> Stream:
    r"""Make a stream of the files in a folder, and of those that arrive, in order of name.

    Names that start with ``.`` or ``_``, or end in ``.tmp`` or ``.part``, are passed over.
    Parquet files are read as tables.

    Parameters
    ----------
    path : str or path
    pattern : str
        Which names to read, such as ``"*.csv"``.
    settle : duration
        How long a file must have been unchanged. One that changes after that is malformed.
    format, follow, **options
        As in `from_file`.

    Examples
    --------
    >>> Path("inbox").mkdir()
    >>> _ = Path("inbox/1.json").write_text('{"n": 7}\n')
    >>> files = gx.streaming.from_directory("inbox", "json", settle="0s", follow=False)
    >>> [batch.item() for batch in files]
    [7]
    """
    return stream_of(
        "from_directory", lambda: _Directory(path, pattern, settle, follow, format, options)
    )
