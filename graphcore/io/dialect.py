"""How a text file marks its cells, worked out from a sample of its lines."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

# As a separator, a space stands for any run of spaces and tabs.
BLANKS = " "
# In order of preference: the later ones are more often part of a cell.
_MARKS = ("\t", ";", "|", ",")
INTEGER = re.compile(r"-?\d+")
NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?")


class Row(NamedTuple):
    """The cells of a row, and the line on which it starts, counting from 1."""

    line: int
    cells: list[str]


class Dialect(NamedTuple):
    """`comments` holds each character that starts a comment line."""

    separator: str
    quote: str | None
    comments: str

    def is_comment(self, line: str) -> bool:
        """Tell whether a line is a comment."""
        return line.lstrip(" \t").startswith(tuple(self.comments))

    def sample(self, lines: Sequence[str]) -> list[Row]:
        """Split a few lines into rows, leaving out comments and empty rows."""
        limit = csv.field_size_limit() // 2
        texts = ["" if self.is_comment(line) else line[:limit] for line in lines]
        if self.separator == BLANKS:
            texts = [text.replace("\t", " ").strip() for text in texts]
        quoting: Any = csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE
        marks: Any = {"delimiter": self.separator, "quotechar": self.quote}
        reader = csv.reader(texts, skipinitialspace=True, quoting=quoting, **marks)
        rows, line = [], 1
        # An unclosed quote ends the sample early. Parsing the file will name its line.
        with contextlib.suppress(csv.Error):
            for cells in reader:
                rows.append(Row(line, [cell.strip() for cell in cells]))
                line = reader.line_num + 1
        return [row for row in rows if any(row.cells)]

    def split(self, line: str) -> list[str]:
        """Split one line, even a comment."""
        rows = self._replace(comments="").sample([line])
        return rows[0].cells if rows else []


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """Give the commonest number of cells, the later one in a tie, and how many rows have it."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0] if rows else (0, 0)


def surely_data(rows: Sequence[Row]) -> list[list[str]]:
    """Give the later half of a sample, which is below any title or header."""
    return [row.cells for row in rows[len(rows) // 2 :]]


def choose_separator(lines: Sequence[str], dialect: Dialect, num_ids: int) -> str:
    """Prefer a separator that gives integer ids, then one that gives rows of equal width."""
    samples = {mark: dialect._replace(separator=mark).sample(lines) for mark in (*_MARKS, BLANKS)}

    def splits(mark: str) -> bool:
        return 0 < len(samples[mark]) <= 2 * sum(len(row.cells) > 1 for row in samples[mark])

    def merit(mark: str) -> tuple[bool, float]:
        ids = [cell for cells in surely_data(samples[mark]) for cell in cells[:num_ids]]
        evenness = usual_width(samples[mark])[1] / max(len(samples[mark]), 1)
        return splits(mark) and all(map(INTEGER.fullmatch, ids)), evenness

    best = max(filter(splits, _MARKS), key=merit, default=None)
    if best is None:
        numbers = all(NUMBER.fullmatch(cells[0]) for cells in surely_data(samples[BLANKS]))
        return BLANKS if num_ids > 1 or numbers else "\t"
    # Names hold blanks too, so against a mark they need evidence.
    if merit(BLANKS)[0] and merit(BLANKS) > merit(best):
        return BLANKS
    if best == "\t":
        numbers_only = all(NUMBER.fullmatch(cell) for row in samples[best] for cell in row.cells)
        return BLANKS if numbers_only else best
    decimal_commas = all(
        len(cells) > num_ids and all("," not in cell or NUMBER.fullmatch(cell) for cell in cells)
        for cells in surely_data(samples[BLANKS])
    )
    return BLANKS if best == "," and decimal_commas and not merit(best)[0] else best
