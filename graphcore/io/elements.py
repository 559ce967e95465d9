"""XML as columns. The standard library parses it, and resolves no outside entity."""

import contextlib
import gc
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from xml.etree import ElementTree

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.io.assembling import by_owner
from graphcore.io.cells import JAVA_TYPES, as_type
from graphcore.io.holding import plain_without
from graphcore.io.inputs import Input
from graphcore.io.limits import MAX_COLUMNS, check_depth
from graphcore.io.lines import as_text
from graphcore.kernels.arrays import Array

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    c: f"&#{ord(c)};" for c in "\t\n\r"
}
# XML 1.0 has no way to write these.
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_TAG, _TEXT, _ATTRIBUTES = map(operator.attrgetter, ("tag", "text", "attrib"))


@contextlib.contextmanager
def without_collecting() -> Iterator[None]:
    """Pause the cycle collector, which would walk a growing tree again and again in vain."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def parse(source: Input, root_name: str, encoding: str | None) -> "Elements":
    """Give the root. Without an `encoding`, the file declares its own."""
    parser = ElementTree.XMLParser()
    try:
        parser.feed(source.read().lstrip() if encoding is None else source.text(encoding).lstrip())
        root = parser.close()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        hint = "; if it has another encoding, pass encoding=" * ("invalid token" in str(error))
        raise InputError(f"it is not whole XML: {error}{hint}") from error
    level, depth = [root], 0
    while level := list(itertools.chain.from_iterable(level)):
        check_depth(depth := depth + 1)
    top = Elements([root], np.zeros(1, np.int64))
    if not len(top.named(root_name)):
        raise InputError(f"its root is not <{root_name}>")
    return top


@dataclass
class Elements:
    """Some elements, each with the number of its owner among those that it was found from."""

    items: list[ElementTree.Element]
    owners: Array

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def _names(self) -> pl.Series:
        return pl.Series(list(map(_TAG, self.items)), dtype=pl.String)

    @cached_property
    def children(self) -> "Elements":
        """The elements directly within these."""
        counts = np.fromiter(map(len, self.items), np.int64, len(self))
        inner = list(itertools.chain.from_iterable(self.items))
        return Elements(inner, np.repeat(np.arange(len(self)), counts))

    def where(self, kept: Array) -> "Elements":
        """Keep some."""
        return (
            self
            if kept.all()
            else Elements(list(itertools.compress(self.items, kept.tolist())), self.owners[kept])
        )

    def named(self, name: str) -> "Elements":
        """Keep those of one name, in any namespace."""
        return self.where(
            ((self._names == name) | self._names.str.ends_with("}" + name)).to_numpy()
        )

    def find(self, *path: str) -> "Elements":
        """Give the elements at a path below these, which own them."""
        found = self.children.named(path[0])
        if len(path) == 1:
            return found
        inner = found.find(*path[1:])
        return Elements(inner.items, found.owners[inner.owners])

    def get(self, name: str) -> pl.Series:
        """Give an attribute of each."""
        values = map(ElementTree.Element.get, self.items, itertools.repeat(name))
        return pl.Series(name, list(values), dtype=pl.String)

    def text_of(self, name: str) -> pl.Series:
        """Give the text of each one's child of some name, or null."""
        found = self.find(name)
        return by_owner(found.owners, found.text(), len(self))

    def attributes(self, *skipped: str) -> dict[str, pl.Series]:
        """Give every attribute that any has, but those of other namespaces."""
        names = dict.fromkeys(itertools.chain.from_iterable(map(_ATTRIBUTES, self.items)))
        if len(names) > MAX_COLUMNS // 100:
            raise InputError(f"its elements have {len(names):,} different XML attributes")
        return {name: self.get(name) for name in names if name not in skipped and name[0] != "{"}

    def text(self) -> pl.Series:
        """Give the text at the start of each, which may be empty."""
        return pl.Series(list(map(_TEXT, self.items)), dtype=pl.String).fill_null("")


def joined(groups: Iterable[Elements]) -> Elements:
    """Put elements one after another, without owners."""
    items = list(itertools.chain.from_iterable(own.items for own in groups))
    return Elements(items, np.zeros(len(items), np.int64))


def of_type(column: pl.Series, kind: str) -> pl.Series:
    """Give text the type that a file declares for it."""
    if (dtype := JAVA_TYPES.get(kind.lower())) is None:
        return column
    text = column.str.strip_chars().replace("", None)
    # Programs declare integers where they have written larger ones, or fractions.
    for each in (dtype, pl.UInt64(), pl.Float64())[: 3 if dtype == pl.Int64 else 1]:
        if (values := as_type(text, each, ".", exact=False)).null_count() == text.null_count():
            return values
    wrong = text.filter(values.is_null() & text.is_not_null())[0]
    raise InputError(f"the attribute {column.name!r} is declared {kind}, but has {wrong!r:.60}")


def merged(*groups: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """Join columns. Those of one name and type fill each other's gaps, and others are renamed."""
    columns: dict[str, pl.Series] = {}
    for name, column in (item for group in groups for item in group.items()):
        if name in columns and {columns[name].dtype, column.dtype} == {pl.Int64(), pl.Float64()}:
            # NetworkX declares an attribute once for each type that it has.
            columns[name], column = columns[name].cast(pl.Float64), column.cast(pl.Float64)
        while name in columns and not (
            columns[name].dtype == column.dtype and columns[name].eq(column).all()
        ):
            name += "_"
        columns[name] = (columns[name].fill_null(column) if name in columns else column).alias(name)
    return columns


def type_name(column: pl.Series) -> str:
    """Give the type that GraphML and GEXF both have for a column."""
    if column.dtype.is_numeric() and column.dtype != pl.Decimal:
        return "long" if column.dtype.is_integer() else "double"
    return "boolean" if column.dtype == pl.Boolean else "string"


def escaped(column: pl.Series) -> pl.Series:
    """Spell values so that they stay text, in an element or in an attribute."""
    if column.dtype.is_float():
        return column.cast(pl.Float64).cast(pl.String).replace({"inf": "INF", "-inf": "-INF"})
    return (
        as_text(column) if column.dtype.is_numeric() else as_text(column).str.replace_many(_ESCAPES)
    )


def fits(column: pl.Series) -> bool:
    """Accept what XML can hold, in the values and in the name."""
    return all(map(plain_without(_FORBIDDEN), (column, pl.Series([column.name]))))
