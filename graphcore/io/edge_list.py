"""What the rows and columns of an edge list, or of its vertex list, mean.

This module decides which rows are titles or a header, and which columns hold ids. Where a file
can be read in two ways, it refuses and names the option that settles it.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from graphcore.errors import InputError
from graphcore.graph.tables import require_column
from graphcore.io.assembling import SIDES
from graphcore.io.dates import looks_like_dates
from graphcore.io.dialect import BLANKS, INTEGER, NUMBER, Dialect, Row, surely_data, usual_width
from graphcore.kernels.arrays import Flags

# A column's name, or its position from 0.
Column = str | int

_MAX_TITLE_ROWS = 20
# Most ids come again within so many rows, which spares searching the rest.
_SOON = 1 << 20
_MAX_UNNAMED_EXTRAS = 4
_MAX_COMMENTS_CHECKED = 10_000
_UNDIRECTED_COMMENT = re.compile(r"#\s*undirected graph\b|%\s*(sym|bip)\b", re.IGNORECASE)
# Data frames write their index under one of these. It may hold ids, or only row numbers.
_INDEX_NAMES = ("", "unnamed: 0")
_OTHER_FORMAT_COMMENT = re.compile(r"%+\s*matrixmarket", re.IGNORECASE)
_BIPARTITE_COMMENT = re.compile(r"%\s*bip\b", re.IGNORECASE)
_KONECT_COMMENT = re.compile(r"%\s*(sym|asym|bip)\b", re.IGNORECASE)
_KONECT_NAMES = ("src", "dst", "weight", "time")
_GIRAPH_ROW = re.compile(r"\[ *\d+ \S+ \[[\[\]]")
_BIT = re.compile(r"[01](\.0*(e\+00)?)?")
_SAVED_BY_NUMPY = r"^-?\d\.\d{18}e[+-]\d\d$"
_WHOLE_FLOAT = r"^-?\d+\.0*$|^-?\d\.\d+[eE]\+\d+$"
# As in account_id, "Account ID" or accountId.
_NAMES_AN_ID = re.compile(r"[_ ](?i:id)$|[a-z]I[dD]$")
# As in from_account and to_account, or gene1 and gene2.
_PAIRED_NAMES = re.compile(
    r"(?:from|src|source|start)(.+) (?:to|dst|target|end)\1|(.+)1 (?:\2)2|(.+)a \3b"
)
_FRACTION = r"^[+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?$"
_ROWS_COMPARED, _ROWS_SPELLED, _COLUMNS_COMPARED = 10_000, 100, 16
# Fewer integers than this, or a smaller share of two columns' values, may be shared by chance.
_MIN_SHARED_INTEGERS, _MIN_SHARE = 8, 1 / 4


class Role(NamedTuple):
    """A kind of table, and the names by which its id columns are known.

    `sure_names` mark a header wherever they stand. `likely_names` could also be ids, so they
    count only if the ids do not say otherwise.
    """

    sure_names: tuple[tuple[str, ...], ...]
    likely_names: tuple[tuple[str, ...], ...]
    header_remedy: str


def _groups(text: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(group.split("/")) for group in text.split())


EDGES = Role(
    _groups(
        "src/dst source/target src/dest source/destination source/dest src/tgt src/target "
        "source/dst from/to"
    ),
    _groups(
        "u/v i/j start/end head/tail node1/node2 id1/id2 vertex1/vertex2 nodea/nodeb "
        "sender/receiver sender/recipient origin/destination origin/dest parent/child user/item "
        "payer/payee buyer/seller caller/callee exporter/importer gene1/gene2 genea/geneb "
        "protein1/protein2 proteina/proteinb"
    ),
    "pass header=True or header=False",
)
VERTICES = Role(
    _groups("id node vertex"),
    _groups("name label key code"),
    "pass id= with its name if it is a header, or vertex_columns= if it is not",
)


class Wanted(NamedTuple):
    """What the caller said about a table: its id columns, each None if not said, and its names."""

    where: str
    role: Role
    ids: Sequence[Column | None]
    names: Sequence[str] | None = None


def id_positions(names: Sequence[str], wanted: Wanted) -> list[int]:
    """Find the id columns: as given, else by their names, else the first."""
    if len(names) < len(wanted.ids):
        raise InputError(
            f"{wanted.where} starts with one column, but an edge needs two; "
            "pass separator=, or skip_rows= to skip that line"
        )
    # Where only one of a pair is named, as in "target, regulator", it still keeps its place.
    lone = [
        _named_ids(names, wanted.role._replace(sure_names=((name,),)))
        for name in ("source", "target")
    ]
    known = [[i] for i in _named_ids(names, wanted.role)] or (
        lone if wanted.role is EDGES else [[]]
    )
    usable = [i for i, name in enumerate(names) if name.lower() != "weight"]
    indexed = names[0].lower() in _INDEX_NAMES and len(usable) > len(wanted.ids) > 1
    if indexed and any(key is None and not own for key, own in zip(wanted.ids, known, strict=True)):
        raise InputError(
            f"{wanted.where} starts with an unnamed column, which could hold ids or row numbers; "
            "name the endpoints with src= and dst=, as names or as positions from 0"
        )
    chosen = [-1 if key is None else _position(names, key, wanted.where) for key in wanted.ids]
    for slot, key in enumerate(wanted.ids):
        if key is None:
            unclaimed = [i for i in usable if [i] not in known]
            candidates = [*known[slot], *unclaimed, *usable, *range(len(names))]
            chosen[slot] = next(i for i in candidates if i not in chosen)
    if len(set(chosen)) < len(chosen):
        raise InputError("src= and dst= name the same column")
    settled = [
        i for i, key, own in zip(chosen, wanted.ids, known, strict=True) if own or key is not None
    ]
    if len(settled) == 1 < len(chosen) and settled[0] in usable[2:]:
        raise _unclear_endpoints(names, chosen, usable[:2], wanted.where)
    return chosen


def refuse_unlikely_endpoints(names: Sequence[str], table: pl.DataFrame, wanted: Wanted) -> None:
    """Refuse endpoints that were not given, where the names or values of others suit better."""
    if wanted.role is not EDGES or None not in wanted.ids or len(names) <= len(wanted.ids):
        return
    chosen, named = id_positions(names, wanted), _named_ids(names, EDGES)
    if 0 in named:
        return
    compared = sorted({*range(min(len(names), _COLUMNS_COMPARED)), *chosen})
    cells = {i: _as_cells(table.to_series(i).head(_ROWS_COMPARED)) for i in compared}
    if likelier := _likelier_endpoints(names, cells, chosen, is_named=bool(named)):
        raise _unclear_endpoints(names, chosen, likelier, wanted.where)


def _likelier_endpoints(
    names: Sequence[str], cells: dict[int, pl.Series], chosen: list[int], *, is_named: bool
) -> Sequence[int]:
    texts = {i: own.head(_ROWS_SPELLED) for i, own in cells.items() if own.dtype == pl.String}
    dated = {i for i, own in texts.items() if looks_like_dates(own)}
    fractional = {i for i, own in texts.items() if len(own) and own.str.contains(_FRACTION).all()}
    # Ids such as 1001.4321 are fractional at both ends.
    unfit = dated | (set() if fractional >= set(chosen) else fractional)
    fit = [i for i in cells if i not in unfit and names[i].lower() != "weight"]
    src, dst = chosen
    if unfit & set(chosen):
        return fit[:2] if len(fit) > 1 else ()
    # Row numbers meet small integer ids by chance. In a chain, both ends count up.
    is_index = _counts_rows(cells[min(chosen)]) and not _counts_rows(cells[max(chosen)])
    have_met = not is_index and _are_among(cells[src], cells[dst]).any()
    if is_named:
        # In "drug, target, source", the source is where the fact came from.
        return (dst - 1, dst) if dst < src and dst - 1 in fit and not have_met else ()
    pairs = [own for own in itertools.combinations(fit, 2) if _pair_up(*(names[i] for i in own))]
    if (min(chosen), max(chosen)) in pairs:
        return ()
    sure = [own for own in pairs if not have_met or _is_likely_pair(*(names[i] for i in own))]
    onward = (max(chosen), max(chosen) + 1)
    if not have_met and onward[1] in fit and _share_values(*(cells[i] for i in onward)):
        sure.append(onward)
    return sure[-1] if sure else ()


def _as_cells(column: pl.Series) -> pl.Series:
    """Give the filled cells as integers if all are, and otherwise as text."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series(dtype=pl.String)
    cells = (
        column.drop_nulls() if column.dtype.is_integer() else column.drop_nulls().cast(pl.String)
    )
    return (
        cells.cast(pl.String)
        if (whole := cells.cast(pl.Int64, strict=False)).has_nulls()
        else whole
    )


def _counts_rows(cells: pl.Series) -> bool:
    may_count = cells.dtype == pl.Int64 and len(cells) >= _MIN_SHARED_INTEGERS
    return may_count and (cells.diff() == 1).all()


def _are_among(first: pl.Series, second: pl.Series) -> pl.Series:
    if first.dtype != second.dtype:
        first, second = first.cast(pl.String), second.cast(pl.String)
    return first.is_in(second.implode())


def _share_values(first: pl.Series, second: pl.Series) -> bool:
    shared = _are_among(first.unique(), second).sum()
    least = _MIN_SHARED_INTEGERS if first.dtype == pl.Int64 else 1
    return bool(shared >= max(least, _MIN_SHARE * max(first.n_unique(), second.n_unique())))


def _is_likely_pair(first: str, second: str) -> bool:
    """Tell two names that suit endpoints better than most. "start" and "end" are as often times."""
    plain = {_plain(first), _plain(second)}
    is_known = any(plain == set(own) for own in EDGES.likely_names if own[0] != "start")
    return is_known or all(map(_NAMES_AN_ID.search, (first, second)))


def _pair_up(first: str, second: str) -> bool:
    words = " ".join(re.sub(r"[\W_]", "", name.lower()) for name in (first, second))
    is_paired = _PAIRED_NAMES.fullmatch(words) and not first.startswith("column_")
    return bool(is_paired) or _is_likely_pair(first, second)


def _unclear_endpoints(
    names: Sequence[str], chosen: Sequence[int], others: Sequence[int], where: str
) -> InputError:
    first, second = (" and ".join(repr(names[i]) for i in own) for own in (chosen, others))
    return InputError(
        f"{where}: the endpoints could be {first}, or {second}; name both with src= and dst="
    )


def _position(names: Sequence[str], key: Column, where: str) -> int:
    if isinstance(key, str):
        alike = [name for name in names if name.lower() == key.lower()]
        if alike or not key.isdecimal():
            return names.index(
                require_column(names, key if key in alike or not alike else alike[0], where)
            )
    if not isinstance(key, str | int) or not 0 <= int(key) < len(names):
        raise InputError(f"{where} has the columns 0 to {len(names) - 1}, but not {key!r}")
    return int(key)


def _plain(name: str) -> str:
    """Reduce spellings such as ``Source ID`` and ``FromNodeId`` to their first word."""
    return re.sub(r"(?<=.)(node|vertex)?(id)?$", "", re.sub(r"[\W_]", "", name.lower()))


def _named_ids(names: Sequence[str], role: Role) -> list[int]:
    plain = [_plain(name) for name in names]
    found = (group for group in role.sure_names if set(group) <= set(plain))
    return [plain.index(name) for name in next(found, ())]


def names_columns(cells: list[str], wanted: Wanted) -> bool:
    """Tell whether a row is a header by its words alone."""
    words = [cell.lower() for cell in cells]
    asked = {key.lower() for key in wanted.ids if isinstance(key, str) and not key.isdecimal()}
    return bool(
        (asked and asked <= set(words))
        or words == [name.lower() for name in wanted.names or ()]
        or _named_ids(cells, wanted.role)
        or ("weight" in words and len(words) > 2 and not any(map(NUMBER.fullmatch, words)))
    )


def starts_with_index(cells: list[str]) -> bool:
    """Tell a data frame's header, which has no name over its index and words after that."""
    return not cells[0] and bool(cells[-1]) and not any(map(NUMBER.fullmatch, cells))


def without_titles(
    rows: list[Row], dialect: Dialect, wanted: Wanted, header: bool | None
) -> list[Row]:
    """Skip leading rows that cannot be data. Any other odd row is left to raise its error."""
    width = usual_width(rows)[0]
    integer_ids = all(INTEGER.fullmatch(cells[0]) for cells in surely_data(rows))
    # Rows may end in a separator where the header does not.
    least = width - all(cells[width - 1 :] == [""] for cells in surely_data(rows))

    def is_filled(row: Row) -> bool:
        return sum(map(bool, row.cells)) >= min(2, width) or starts_with_index(row.cells)

    def fits(row: Row) -> bool:
        return is_filled(row) and least <= len(row.cells) <= width

    def is_words(row: Row) -> bool:
        return integer_ids and not INTEGER.fullmatch(row.cells[0])

    # Above a known header, one row may have the table's shape by chance, as "Payments, 2024".
    doubtful = 0
    for skipped, row in enumerate(rows[:_MAX_TITLE_ROWS] if header is not False else []):
        sentence = dialect.separator == BLANKS and len(row.cells) > width
        if is_filled(row) and not sentence and names_columns(row.cells, wanted):
            return rows[skipped:]
        doubtful += fits(row) and not is_words(row)
        if doubtful > 1 or INTEGER.fullmatch(row.cells[0]):
            break
    top = next((i for i, row in enumerate(rows[:_MAX_TITLE_ROWS]) if fits(row)), 0)
    if header is not False and top and _heads_values(rows[top:]):
        return rows[top:]
    for skipped, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        if fits(row):
            is_title = is_words(row) and any(map(is_words, rows[skipped + 1 : skipped + 2]))
        else:
            is_title = is_words(row) or (dialect.separator != BLANKS and " " in row.cells[0])
        if not is_title:
            return rows[skipped:]
    return rows


def _heads_values(rows: list[Row]) -> bool:
    """Tell whether the first row has no number, and a word above a column of numbers or dates."""
    cells = rows[0].cells
    if any(map(NUMBER.fullmatch, cells)):
        return False
    for i, cell in enumerate(cells):
        below = [row.cells[i] for row in rows[1:] if len(row.cells) >= len(cells) and row.cells[i]]
        is_word = cell.lower() not in ("", "na", "nan", "null", "\\n")
        if is_word and below and (all(map(NUMBER.fullmatch, below)) or _heads_dates(cell, below)):
            return True
    return False


def _heads_dates(cell: str, below: list[str]) -> bool:
    has_digits = [any(map(str.isdigit, own)) for own in (cell, below[0])]
    return has_digits == [False, True] and looks_like_dates(pl.Series(below))


def refuse_header_under_title(rows: list[Row], wanted: Wanted) -> None:
    """Refuse a second row that looks like a header, under a first that has the table's shape."""
    if len(rows) > 2 and wanted.role is EDGES and _heads_values(rows[1:]):
        cells, others = rows[1].cells, (rows[0], *rows[2:])
        if all(cells) and not {cell for row in others for cell in row.cells} & set(cells):
            raise InputError(
                f"{wanted.where}, line {rows[1].line}: {', '.join(map(repr, cells))} could be a "
                f"header under a title, or data; pass skip_rows={rows[0].line} or header="
            )


def asks_for_header(names: list[str], first: list[str], wanted: Wanted) -> bool:
    """Tell whether ids were asked for by names that only a header could give."""
    asked = {key.lower() for key in wanted.ids if isinstance(key, str) and not key.isdecimal()}
    return not asked <= set(map(str.lower, names)) and not any(map(NUMBER.fullmatch, first))


def is_header(
    rows: list[Row], positions: list[int], ids: Sequence[pl.Series], wanted: Wanted
) -> bool:
    """Decide whether a first row that names no known column is a header, given all other ids."""
    cells = rows[0].cells
    own_ids = [cells[i] for i in positions]
    body = [row.cells[: len(cells)] for row in rows[1:] if len(row.cells) >= len(cells)]
    if not body or not all(own_ids) or any(map(NUMBER.fullmatch, cells)):
        return False
    parts = (part for own in ids if own.dtype == pl.String for part in (own[:_SOON], own[_SOON:]))
    if any(part.is_in(own_ids).any() for part in parts):
        return False
    if _heads_values(rows):
        return True
    columns = [[cell for cell in column if cell] for column in zip(*body, strict=True)]
    if all(_follows_pattern(cells[i], columns[i]) for i in positions):
        return False
    words = {*map(_plain, cells if wanted.role is EDGES else own_ids)}
    is_named = any(words.issuperset(own) for own in wanted.role.likely_names)
    if is_named or all(map(_NAMES_AN_ID.search, own_ids)):
        return True
    if wanted.names is not None:
        return False
    raise InputError(
        f"{wanted.where}, line {rows[0].line}: {', '.join(map(repr, cells))} could be a header or "
        f"data; {wanted.role.header_remedy}"
    )


def _follows_pattern(cell: str, others: list[str]) -> bool:
    """Tell whether a cell is one of some ids that follow a pattern, as ``SFO`` or ``user17``."""

    def shape(text: str) -> str:
        return re.sub(r"\d+", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", text)))

    shapes = set(map(shape, others))
    regular = all("0" in each or len(each) == 1 or each.isupper() for each in shapes)
    return regular and shape(cell) in shapes


def column_names(
    width: int, header: list[str] | None, comments: list[str], dialect: Dialect, wanted: Wanted
) -> list[str]:
    """Name the columns: as the caller says, else as the file does, else by number."""
    names = header
    if names is None and comments:
        # NumPy and SNAP write the header as a comment.
        text = comments[-1].lstrip(dialect.comments)
        readings = (cells for cells in (dialect.split(text), text.split()) if len(cells) == width)
        names = next((cells for cells in readings if names_columns(cells, wanted)), None)
    if (
        names is None
        and any(map(_KONECT_COMMENT.match, comments[:1]))
        and width <= len(_KONECT_NAMES)
    ):
        names = list(_KONECT_NAMES[:width])
    names = names or [f"column_{i + 1}" for i in range(width)]
    if wanted.names is None or len(wanted.names) == width:
        return list(wanted.names or names)
    if len(wanted.names) + len(wanted.ids) != width:
        raise InputError(
            f"{len(wanted.names)} column names were given, but {wanted.where} has {width}"
        )
    taken, extras = id_positions(names, wanted), iter(wanted.names)
    return [name if i in taken else next(extras) for i, name in enumerate(names)]


def refuse_unnamed_wide_table(names: list[str], wanted: Wanted) -> None:
    """Refuse to guess the endpoints among many columns without names."""
    wide = len(names) - len(wanted.ids) > _MAX_UNNAMED_EXTRAS and wanted.role is EDGES
    if wide and None in wanted.ids and names[-1] == f"column_{len(names)}":
        raise InputError(
            f"{wanted.where} has {len(names)} columns and no header; say which hold the ids "
            "with src= and dst=, as positions from 0 or as names from 'column_1'"
        )


def refuse_matrix(rows: list[list[str]], where: str) -> None:
    """Refuse a square of zeros and ones, which as a list would join only the vertices 0 and 1."""
    is_square = len(rows) > 2 and all(len(row) == len(rows) for row in rows)
    if is_square and all(_BIT.fullmatch(cell) for row in rows for cell in row):
        raise InputError(f"{where} looks like a matrix; use numpy.loadtxt and Graph.from_scipy")


def refuse_rows_taken_for_comments(
    comments: list[str], table: pl.DataFrame, positions: list[int], dialect: Dialect, wanted: Wanted
) -> None:
    """Hashtags are ids too, so a comment that reads as a row of this graph is not dropped."""
    ids = [table.to_series(i) for i in positions if table.dtypes[i] == pl.String]
    rows = [
        [cells[i] for i in positions]
        for comment in comments[:_MAX_COMMENTS_CHECKED]
        if ids and comment[1:2].strip(dialect.comments + " \t")
        if len(cells := dialect.split(comment)) == table.width and not names_columns(cells, wanted)
    ]
    cells = [cell for row in rows for cell in row]
    tagged = any(dialect.is_comment(cell) for row in rows for cell in row[1:])
    if rows and (tagged or table.is_empty() or any(column.is_in(cells).any() for column in ids)):
        raise InputError(
            f"{wanted.where} has lines such as {dialect.separator.join(rows[0])!r} that could be "
            "comments or rows; pass comments='' to read them, or comments='#%' to skip them"
        )


def refuse_ids_saved_as_floats(ids: Sequence[pl.Series], where: str) -> None:
    """Pandas writes an integer column that had gaps as 1.0, 2.0, which would match nothing."""
    text = [column for column in ids if column.dtype == pl.String and len(column) > 1]
    if any(column.head(100).str.contains(_SAVED_BY_NUMPY).all() for column in text):
        raise InputError(f"{where} has ids such as {text[0][0]!r}; pass id_type='int' for integers")
    if any(column.dtype.is_integer() and len(column) for column in ids):
        for column in text:
            if column.str.contains(_WHOLE_FLOAT).all():
                raise InputError(
                    f"{where}: {column.name!r} has ids such as {column[0]!r}, but other ids are "
                    "integers; pass id_type='int' to match them, or id_type='str' not to"
                )


def refuse_other_formats(comments: list[str], rows: list[Row], where: str) -> None:
    """Refuse what looks like an edge list, but would give a wrong graph if read as one."""
    if any(map(_OTHER_FORMAT_COMMENT.match, comments)):
        raise InputError(f"{where} is a Matrix Market file; pass format='mtx'")
    if any(cell.startswith("{'") for row in rows for cell in row.cells[2:3]):
        raise InputError(
            f"{where} has a Python dict for each edge; write its values as columns, "
            "as networkx.write_edgelist does with data=['weight']"
        )
    if any(_GIRAPH_ROW.match(" ".join(row.cells)) for row in rows):
        raise InputError(f"{where} has Giraph's lines, but does not start with one as it should")


def declared_sides(comments: list[str]) -> tuple[str, str] | None:
    """Give labels for the two sides, if KONECT's first comment says that there are two."""
    return SIDES if any(map(_BIPARTITE_COMMENT.match, comments)) else None


def declared_direction(
    comments: list[str], edges: pl.DataFrame
) -> tuple[pl.DataFrame, bool | Flags]:
    """Read what SNAP's or KONECT's first comment says, or take out Gephi's column ``Type``."""
    for column in reversed(edges.get_columns()):
        if column.name.lower() == "type" and column.dtype in (pl.String, pl.Categorical, pl.Enum):
            text = column.cast(pl.String)
            kinds = set(text.unique().drop_nulls().head(9).str.to_lowercase())
            if kinds and kinds <= {"directed", "undirected"}:
                arcs = "directed" in kinds
                each = (
                    arcs
                    if len(kinds) == 1
                    else text.str.to_lowercase().ne_missing("undirected").to_numpy()
                )
                return edges.drop(column.name), each
    return edges, not any(map(_UNDIRECTED_COMMENT.match, comments))
