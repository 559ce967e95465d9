"""Tables for a notebook. Every name and value is escaped."""

from html import escape

import polars as pl

ROWS_SHOWN = 5
_CELL_WIDTH, _COLUMNS_SHOWN = 60, 20


def html_table(caption: str, rows: pl.DataFrame, total: int) -> str:
    """Show the first rows of a table that has `total` of them."""
    rows = rows[:, :_COLUMNS_SHOWN]
    lines = [_line("th", rows.columns), *(_line("td", row) for row in rows.iter_rows())]
    if total > rows.height:
        lines.append(f'<tr><td colspan="{rows.width}">and {total - rows.height:,} more</td></tr>')
    # The classes keep a notebook from typesetting text between dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p>{escape(caption)}</p><table>{''.join(lines)}</table></div>"
    )


def _line(tag: str, cells: tuple[object, ...] | list[str]) -> str:
    texts = (f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells)
    cut = (text if len(text) <= _CELL_WIDTH else f"{text[:_CELL_WIDTH]}…" for text in texts)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in cut)}</tr>"
