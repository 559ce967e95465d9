"""Excel workbooks, with a sheet of edges and perhaps one of vertices."""

import functools
import io
import logging
from dataclasses import replace
from typing import IO, Any

import polars as pl

from graphcore.errors import InputError
from graphcore.io.cells import exact_integers
from graphcore.io.edge_list import EDGES, Wanted, id_positions
from graphcore.io.frames import parsing
from graphcore.io.holding import finite, plain
from graphcore.io.inputs import Input
from graphcore.io.layout import SAMPLE_LINES, Layout, find_layout
from graphcore.io.lines import as_text
from graphcore.io.text_table import Table, TextOptions

_MAX_ROWS, _MAX_CELL_CHARACTERS = 1_048_575, 32_767
_VERTEX_SHEETS, _EDGE_SHEETS = ("vertices", "nodes"), ("edges", "links")
# Excel keeps 15 digits.
_MAX_EXACT = 10**15 - 1


class Workbook:
    """An open file."""

    def __init__(self, source: Input) -> None:
        import fastexcel

        # It warns of each empty column.
        logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)
        self._parsing = functools.partial(parsing, source, "xlsx", fastexcel.FastExcelError)
        with self._parsing():
            self._book, self._name = fastexcel.read_excel(source.read()), source.name
        self.vertex_sheet = next(
            (s for s in self._book.sheet_names if s.lower() in _VERTEX_SHEETS), None
        )

    def has(self, sheet: object) -> bool:
        """Tell whether there is a sheet of some name."""
        return isinstance(sheet, str) and sheet in self._book.sheet_names

    def _cells(self, sheet: str, **options: Any) -> pl.DataFrame:
        with self._parsing():
            loaded = self._book.load_sheet(
                sheet, header_row=None, schema_sample_rows=None, **options
            )
            cells: pl.DataFrame = loaded.to_polars()
        return cells

    def main_sheet(self, member: str | None, wanted: Wanted) -> str:
        """Give the sheet that was asked for, the one with a usual name, or the only one."""
        names = self._book.sheet_names
        usual = _EDGE_SHEETS if wanted.role is EDGES else _VERTEX_SHEETS
        found = [name for name in names if name.lower() in ([member.lower()] if member else usual)]
        if not found and member is None:
            others = [name for name in names if name != self.vertex_sheet]
            found = [
                name
                for name in others
                if self._cells(name, n_rows=SAMPLE_LINES, dtypes="string").height
            ] or others[:1]
        if len(found) != 1:
            raise InputError(f"{self._name} has the sheets {', '.join(names)}; choose with member=")
        return str(found[0])

    def _body(self, sheet: str, layout: Layout) -> pl.DataFrame:
        cells = self._cells(sheet, skip_rows=layout.skip, dtype_coercion="coerce")
        if not cells.height:
            return pl.DataFrame(schema=dict.fromkeys(layout.names, pl.String))
        # Among text, a number comes rounded to nine decimals.
        if mixed := [
            c for c in cells if c.dtype == pl.String and c.cast(pl.Float64, strict=False).count()
        ]:
            numbers = self._cells(sheet, skip_rows=layout.skip, dtypes="float")
            for column in mixed:
                exact = numbers[column.name]
                is_rounded = (exact != column.cast(pl.Float64, strict=False)).fill_null(False)
                cells = cells.with_columns(exact.cast(pl.String).zip_with(is_rounded, column))
        return cells.rename(dict(zip(cells.columns, layout.names, strict=True)))

    def table(self, sheet: str, wanted: Wanted, options: TextOptions) -> Table:
        """Read a sheet, whose titles and header are found as in a text file."""
        top = self._cells(sheet, skip_rows=0, n_rows=SAMPLE_LINES, dtypes="string")
        top = top.select(pl.all().str.replace_all("[\r\n]", " ")) if top.width else top
        lines = top.write_csv(include_header=False, quote_style="non_numeric").split("\n")
        plainly = replace(options, separator=",", comments="")
        layout = find_layout(lines, wanted, plainly, [], edges=wanted.role is EDGES)
        if layout is None:
            names = ["src", "dst"] if wanted.role is EDGES else ["id"]
            return Table(pl.DataFrame(schema=dict.fromkeys(names, pl.Int64)), tuple(names), [], {})
        frame = self._body(sheet, layout)
        ids = (
            ("src", "dst")
            if wanted.role is EDGES
            else (layout.names[id_positions(layout.names, wanted)[0]],)
        )
        kept_rows = pl.any_horizontal(pl.all().is_not_null())
        if layout.header and len(ids) > 1:
            # Tables that were pasted together repeat their header.
            kept_rows &= ~pl.all_horizontal(
                pl.col(own).cast(pl.String).eq_missing(layout.header[layout.names.index(own)])
                for own in ids
            )
        gaps = frame.select(kept_rows & pl.any_horizontal(pl.col(ids).is_null())).to_series()
        if gaps.any() and not options.drop_empty:
            raise InputError(
                f"{self._name}, row {layout.skip + gaps.arg_true()[0] + 1} of {sheet}: "
                "an id is empty; fill it in, or pass drop_empty=True to leave out such rows"
            )
        frame = frame.filter(kept_rows)
        columns = (_typed(c, c.name in ids, wanted.where, options) for c in frame)
        kept = [
            c for c in columns if not (c.name.startswith("column_") and c.null_count() == len(c))
        ]
        return Table(pl.DataFrame(kept), ids, [], {"sheet": sheet, "header": bool(layout.header)})


def _typed(column: pl.Series, is_id: bool, where: str, options: TextOptions) -> pl.Series:
    """Narrow a workbook's floats and datetimes, and read the numbers that were typed as text."""
    if column.dtype.is_float() and ((column == column.floor()) & (column.abs() <= 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and len(column) and (column.dt.year() < 1900).all():
        return column.dt.time()
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.dt.date()
    if is_id:
        column = column.cast(pl.String).str.strip_chars()
        (exact,) = exact_integers(column.to_frame())
        return column if exact is None or options.text_ids else exact
    return options.typed(column, where) if column.dtype == pl.String else column


def fits_cells(column: pl.Series) -> bool:
    """Accept what a cell holds whole."""
    is_long = column.dtype == pl.String and (column.str.len_chars() > _MAX_CELL_CHARACTERS).any()
    return plain(column) and finite(column) and not is_long


def write_workbook(sheets: dict[str, pl.DataFrame], file: IO[bytes]) -> None:
    """Write each table as a sheet. Text is never a formula or a link."""
    import xlsxwriter

    if (longest := max(table.height for table in sheets.values())) > _MAX_ROWS:
        raise InputError(
            f"a sheet holds {_MAX_ROWS:,} rows, not {longest:,}; choose another format"
        )
    with xlsxwriter.Workbook(
        buffer := io.BytesIO(), {"in_memory": True, "use_zip64": True}
    ) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for i, column in enumerate(map(_as_cells, table)):
                sheet.write_string(0, i, column.name)
                writers: dict[Any, Any] = {
                    pl.String: sheet.write_string,
                    pl.Boolean: sheet.write_boolean,
                }
                put = writers.get(column.dtype.base_type(), sheet.write_number)
                for row, value in zip(
                    column.is_not_null().arg_true() + 1, column.drop_nulls(), strict=True
                ):
                    put(row, i, value)
    file.write(buffer.getbuffer())


def _as_cells(column: pl.Series) -> pl.Series:
    is_exact = column.dtype.is_integer() and column.cast(pl.Float64).abs().le(_MAX_EXACT).all()
    return (
        column
        if is_exact or column.dtype.is_float() or column.dtype == pl.Boolean
        else as_text(column)
    )
