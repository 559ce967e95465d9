"""A stream's lines as typed rows. A malformed line is set aside, and the rest go on."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.io.cells import typed
from graphcore.io.delimited import parse_block
from graphcore.io.dialect import BLANKS, Dialect
from graphcore.io.edge_list import EDGES, Wanted
from graphcore.io.layout import SAMPLE_LINES, Layout, find_layout, shares_names
from graphcore.io.limits import MAX_DEPTH, json_depth
from graphcore.io.options import wants_text
from graphcore.io.record_types import RecordTypes, declared_types
from graphcore.io.tables import unguarded
from graphcore.io.text_table import TextOptions

_FORMATS = ("lines", "csv", "json", "edges")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Parsed(NamedTuple):
    """The `rows` of so many `lines`, or None while their columns are unknown.

    `rejected` has the columns ``line``, counting from 0, ``record`` and ``reason``.
    """

    rows: pl.DataFrame | None
    rejected: pl.DataFrame | None
    lines: int


class _Lines:
    """Some whole lines. One that is rejected becomes empty, which keeps the others' numbers."""

    def __init__(self, text: str) -> None:
        self.text, self.rejected = text, list[pl.DataFrame]()

    def series(self) -> pl.Series:
        return pl.Series("line", [self.text[:-1]]).str.split("\n").explode()

    def sound(self) -> pl.Series:
        lines = self.series()
        if not self.rejected:
            return lines
        numbers = pl.concat(self.rejected)["line"].implode()
        return lines.filter(~pl.int_range(len(lines), eager=True).is_in(numbers))

    def reject(self, numbers: pl.Series, reason: str | pl.Series) -> None:
        if len(numbers):
            lines = self.series()
            records = {
                "line": numbers.cast(pl.Int64),
                "record": lines.gather(numbers),
                "reason": reason,
            }
            self.rejected.append(pl.DataFrame(records))
            self.text = lines.scatter(numbers, "").str.join("\n").item() + "\n"


class RecordParser:
    """Parses one source's text, a piece at a time. The options are those of `from_file`."""

    def __init__(
        self,
        format: str,
        *,
        schema: Mapping[str, Any] | None = None,
        columns: Sequence[str] | None = None,
        src: str | int | None = None,
        dst: str | int | None = None,
        id_type: Any = None,
        required: Sequence[str] = (),
        **text_options: Any,
    ) -> None:
        self.format = one_of("format", format, _FORMATS)
        self._wanted = Wanted("", EDGES, (src, dst), columns)
        try:
            self._options = TextOptions(**text_options)
        except TypeError as error:
            raise InputTypeError(
                f"no option {str(error).rpartition(' ')[2]} for a stream's text"
            ) from None
        if b"\0" in "\n".encode(self._options.encoding):
            raise InputError(f"a stream cannot be in {self._options.encoding}; use UTF-8")
        declared, is_text = declared_types(schema), wants_text(id_type)
        if format != "edges" and (src, dst, id_type) != (None, None, None):
            raise InputError("src=, dst= and id_type= are for format='edges'")
        if format == "lines" and (declared or columns):
            raise InputError("schema= and columns= need a format such as 'csv' or 'json'")
        if is_text is not None:
            declared |= dict.fromkeys(("src", "dst"), pl.String() if is_text else pl.Int64())
        self._types = RecordTypes(declared, self._options, required, edges=format == "edges")
        self._layout: Layout | None = None
        # The lines that came before the first row, from which the layout is still to be found.
        self._top: list[str] = []
        self._is_new, self._may_be_new = True, False

    def save(self) -> Any:
        """Give what the text so far has decided."""
        types, layout = pl.DataFrame(schema=self._types.types), self._layout and list(self._layout)
        return {
            "types": types,
            "decimal": self._types.decimal,
            "day first": self._types.day_first,
            "layout": layout,
            "top": self._top,
            "new": self._is_new,
        }

    def load(self, saved: Any) -> None:
        """Go on from a saved state."""
        self._types.types = dict(saved["types"].schema) | self._types.declared
        self._types.decimal, self._top, self._is_new = saved["decimal"], saved["top"], saved["new"]
        if self._options.day_first is None:
            self._types.day_first = saved["day first"]
        self._layout = saved["layout"] and Layout(*saved["layout"])

    def begin_file(self) -> None:
        """Expect a title and a header again, perhaps with the columns in another order."""
        self._is_new, self._top = True, []

    def allow_header(self) -> None:
        """Start afresh if the next line is a header, and otherwise go on with the same columns."""
        self._may_be_new = True

    def unified(self, data: bytes) -> bytes:
        """Make each line end a line feed. Spreadsheets on old Macs end theirs with a return."""
        if b"\r" not in data:
            return data
        data = data.replace(b"\r\n", b"\n")
        return data.replace(b"\r", b"\n") if self.format in ("csv", "edges") else data

    def parse(self, data: bytes, where: str) -> Parsed:
        """Parse bytes that end with a line."""
        lines = self._decoded(data := self.unified(data))
        rows: pl.DataFrame | None
        if self.format == "lines":
            rows = lines.sound().to_frame()
            self._is_new = False
        else:
            cells = self._json(lines) if self.format == "json" else self._delimited(lines, where)
            cells = cells if cells is None or self.format == "json" else unguarded(cells)
            rows = None if cells is None else self._typed(cells, lines, where)
        rejected = pl.concat(lines.rejected).sort("line") if lines.rejected else None
        return Parsed(rows, rejected, data.count(b"\n"))

    def _decoded(self, data: bytes) -> _Lines:
        encoding = self._options.encoding
        with contextlib.suppress(UnicodeError):
            text = data.decode(encoding)
            return _Lines(text.removeprefix("\ufeff") if self._is_new else text)
        lines = _Lines(data.decode(encoding, "replace"))
        escaped = data.decode(encoding, "surrogateescape")
        wrong = [
            number for number, line in enumerate(escaped.split("\n")) if _UNDECODED.search(line)
        ]
        lines.reject(pl.Series(wrong), f"it is not {encoding} text (see encoding=)")
        return lines

    def _typed(self, cells: pl.DataFrame, lines: _Lines, where: str) -> pl.DataFrame:
        header = self._layout and self._layout.header
        repeats = None
        if header and len(header) == cells.width and (cells.to_series(-1) == header[-1]).any():
            # Files that were joined, or a sender that reconnected, repeat their header.
            same = (pl.nth(i).fill_null("") == cell for i, cell in enumerate(header))
            repeats = cells.select(pl.all_horizontal(same)).to_series()
        rows, reasons = self._types.convert(
            cells if repeats is None else cells.filter(~repeats), where
        )
        if reasons is None:
            return rows
        marks = self._layout.separator + (self._options.quote or "") if self._layout else ""
        numbers = lines.series().str.contains(rf"[^\s{_escaped(marks)}]").arg_true()
        numbers = numbers if repeats is None else numbers.filter(~repeats)
        lines.reject(numbers.filter(reasons.is_not_null()), reasons.drop_nulls())
        return rows.filter(reasons.is_null())

    def _delimited(self, lines: _Lines, where: str) -> pl.DataFrame | None:
        if self._may_be_new and self._layout and self._layout.header:
            first = Dialect(self._layout.separator, self._options.quote, "").split(
                lines.text.lstrip().partition("\n")[0]
            )
            self._is_new |= shares_names(first, self._layout.header)
        self._may_be_new = False
        if self._is_new and not self._find_layout(lines, where):
            return None
        assert self._layout is not None
        names, marks = self._layout.names, self._options.comments
        dialect = Dialect(self._layout.separator, self._options.quote, "")
        # Hashtags are ids too, so among rows only a mark with a blank after it starts a comment.
        if any(mark in lines.text for mark in self._options.comment_marks):
            comment = r"[#%](?:[ \t].*)?" if marks is None else f"[{re.escape(marks)}].*"
            may_be_row = marks is None and self.format == "csv" and dialect.separator != BLANKS

            def kept(line: re.Match[str]) -> str:
                return (
                    line[0] if may_be_row and len(dialect.split(line[0])) == len(names) > 1 else ""
                )

            lines.text = re.sub(f"(?m)^{comment}$", kept, lines.text)
        if not (dialect.quote and dialect.quote in lines.text):
            with contextlib.suppress(InputError):
                return _named(
                    parse_block(lines.text, where, 1, dialect, len(names))[0].cells, names
                )
        unsound = ~lines.series().str.contains(_row_pattern(dialect, len(names)))
        reason, odd = f"it is not a row of {len(names)} cells", lines.series().filter(unsound)
        hint = (
            pl.when(odd.str.starts_with('{"'))
            .then(pl.lit(" (see format='json')"))
            .when(odd.str.count_matches(dialect.quote or "\0", literal=True) % 2 == 1)
            .then(pl.lit(" (see quote=None)"))
            .otherwise(pl.lit(""))
        )
        lines.reject(unsound.arg_true(), pl.select(reason + hint).to_series())
        return _named(parse_block(lines.text, where, 1, dialect, len(names))[0].cells, names)

    def _find_layout(self, lines: _Lines, where: str) -> bool:
        # Enough lines to reach past any comments and empty lines at the top.
        top = re.match(r"(?:[ \t]*(?:[#%].*)?\n)*+", lines.text)
        above = (top[0].count("\n") if top else 0) + self._options.skip_rows
        *sample, _ = lines.text.split("\n", above + SAMPLE_LINES)
        known = self._layout.names if self._layout and self._layout.header else self._types.declared
        wanted, edges = self._wanted._replace(where=where), self.format == "edges"
        layout = find_layout([*self._top, *sample], wanted, self._options, list(known), edges=edges)
        if layout is None:
            self._top = [*self._top, *sample]
            return False
        skip = max(layout.skip - len(self._top), 0)
        lines.text = "\n" * skip + lines.text.split("\n", skip)[-1]
        self._types.require(layout.names, where)
        self._layout, self._top, self._is_new = layout, [], False
        return True

    def _json(self, lines: _Lines) -> pl.DataFrame | None:
        self._is_new = False
        if lines.text.count("[") + lines.text.count("{") > lines.text.count("\n"):
            # Polars would overflow its stack.
            brackets = lines.series().str.count_matches(r"[\[{]")
            doubtful = (brackets > MAX_DEPTH).arg_true()
            depths = [json_depth(line.encode()) for line in lines.series().gather(doubtful)]
            lines.reject(
                doubtful.filter(pl.Series(depths, dtype=pl.Int64) > MAX_DEPTH), "it nests too deep"
            )
        with contextlib.suppress(pl.exceptions.PolarsError):
            return self._json_cells(lines.text)
        texts = lines.series().str.strip_chars()
        sound = texts.str.starts_with("{") & texts.str.json_path_match("$").is_not_null()
        lines.reject((~sound & (texts != "")).arg_true(), "it is not a JSON object")
        with contextlib.suppress(pl.exceptions.PolarsError):
            return self._json_cells(lines.text)
        wrong = []
        for number, line in enumerate(lines.series()):
            try:
                self._json_cells(line)
            except pl.exceptions.PolarsError:
                wrong.append(number)
        lines.reject(pl.Series(wrong), "a value is not of its column's type (see schema=)")
        return self._json_cells(lines.text)

    def _json_cells(self, text: str) -> pl.DataFrame | None:
        """Give plain values as text, so that they are checked like any other cells."""
        if not text or text.isspace():
            return None
        data, types = text.encode(), self._types.types
        empty = dict.fromkeys(self._types.required, pl.String())
        if not self._types.declared:
            found = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
            for name, dtype in found.items():
                if dtype == pl.Null:
                    empty[name] = pl.String()
                elif name not in types:
                    types[name] = self._json_type(data, name, dtype)
        schema = {k: v if v.is_nested() else pl.String() for k, v in types.items()}
        return pl.read_ndjson(
            data, schema=schema | {k: v for k, v in empty.items() if k not in schema}
        )

    def _json_type(self, data: bytes, name: str, dtype: pl.DataType) -> pl.DataType:
        if dtype != pl.String:
            return dtype
        texts = pl.read_ndjson(data, schema={name: dtype}).to_series()
        dated = typed(
            texts.drop_nulls().head(SAMPLE_LINES), ".", "the JSON", day_first=self._types.day_first
        ).dtype
        return dated if dated.is_temporal() else dtype


def _named(cells: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    cells.columns = names
    return cells


def _escaped(marks: str) -> str:
    return "".join(rf"\x{{{ord(mark):x}}}" for mark in marks)


def _row_pattern(dialect: Dialect, width: int) -> str:
    """Match a line that has so many cells, or none that is filled."""
    quote = _escaped(dialect.quote or "\0")
    marks = _escaped(" \t" if dialect.separator == BLANKS else dialect.separator)
    quoted = f"{quote}(?:[^{quote}]|{quote}{quote})*{quote}"
    if dialect.separator == BLANKS:
        cell, gap, edge = f"(?:{quoted}|[^{quote}{marks}]+)", f"[{marks}]+", f"[{marks}]*"
    else:
        cell, gap, edge = f"(?: *{quoted} *|[^{quote}{marks}]*)", marks, ""
    return rf"^(?:{edge}{cell}(?:{gap}{cell}){{{width - 1}}})?[\s{marks}]*$"
