"""From the text of a script to its statements."""

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from lark import Lark, Token, Transformer, UnexpectedInput, v_args
from lark.exceptions import VisitError

from graphcore.cypher.advice import nearest_or_all
from graphcore.cypher.faults import unexpected
from graphcore.cypher.language.literals import name_in
from graphcore.cypher.language.tokens import MAX_NESTING
from graphcore.errors import QueryError
from graphcore.graph.schema import SIMPLE_TYPES, PropertyType, type_name

MAX_CHARACTERS = 1 << 20
# These tell a script from the name of its file.
SCRIPT_SIGNS = re.compile(r"[(\n]")
_OPEN_TYPES = ("ANY", "NUMBER")


class Name(str):
    """A name that knows where it stands."""

    __slots__ = ("at",)
    at: int | None


class Declared(NamedTuple):
    """The type of a property. ANY and NUMBER have no `dtype`, and take a column as it is."""

    dtype: pl.DataType | None
    shown: PropertyType


Names = tuple[Name, ...]


class Element(NamedTuple):
    """An element type: a label or a relationship type, with its properties."""

    name: Name
    parents: Names
    properties: tuple[tuple[Name, Declared], ...]
    key: Names


class Kind(NamedTuple):
    """A node type or, with ends, a relationship type."""

    names: Names
    ends: tuple["Kind", ...] = ()


class End(NamedTuple):
    """``node FROM table alias JOIN ON``. Each equality is alias, column, alias, column."""

    node: Kind
    table: Names
    alias: Name
    equalities: tuple[Names, ...]


class Origin(NamedTuple):
    """``FROM table``, with (column, property) pairs."""

    table: Names
    renames: tuple[Names, ...]
    alias: Name | None = None
    ends: tuple[End, ...] = ()


class Mapped(NamedTuple):
    """A node or relationship type with the tables that fill it."""

    kind: Kind
    origins: tuple[Origin, ...]


class SetSchema(NamedTuple):
    """``SET SCHEMA source.schema``."""

    parts: Names


class Definition(NamedTuple):
    """``CREATE GRAPH TYPE`` or, if it `is_graph`, ``CREATE GRAPH name OF parent``."""

    name: Name
    entries: tuple[Element | Kind | Mapped, ...]
    is_graph: bool = False
    parent: Name | None = None


def _declared(dtype: pl.DataType) -> Declared:
    return Declared(dtype, PropertyType(type_name(dtype)))


def _expect(word: Token, *wanted: str) -> None:
    if word.upper() not in wanted:
        known = (*SIMPLE_TYPES, *_OPEN_TYPES, "BIGDECIMAL(p, s)", "LIST(type)", "MAP(key type)")
        advice = nearest_or_all(word, known)
        raise QueryError(f"there is no type {word}{advice}", "UnknownType", word.start_pos)


def _as_tuple(_: object, *parts: Any) -> tuple[Any, ...]:
    return parts


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    script = names = parents = properties = table = renames = rename = equal = _as_tuple

    def name(self, token: Token) -> Name:
        name = Name(name_in(token))
        name.at = token.start_pos
        if not name:
            raise unexpected("a name cannot be empty", name.at)
        return name

    def further_parent(self, only: Any) -> Any:
        return only

    global_element = further_parent

    def set_schema(self, parts: Names) -> SetSchema:
        return SetSchema(parts)

    def graph_type(self, name: Name, *entries: Any) -> Definition:
        return Definition(name, entries)

    def graph(self, name: Name, parent: Name | None, *entries: Any) -> Definition:
        return Definition(name, entries, True, parent)

    def element(self, name: Name, parents: Any, properties: Any, key: Any) -> Element:
        return Element(name, parents or (), properties or (), key or ())

    def property(self, name: Name, own: Declared, optional: Token | None) -> tuple[Name, Declared]:
        return name, own._replace(shown=own.shown._replace(is_optional=bool(optional)))

    def type(self, word: Token) -> Declared:
        _expect(word, *SIMPLE_TYPES, *_OPEN_TYPES)
        return Declared(SIMPLE_TYPES.get(word.upper()), PropertyType(word.upper()))

    def decimal_type(self, word: Token, precision: Token, scale: Token) -> Declared:
        _expect(word, "BIGDECIMAL")
        if not (
            (precision + scale).isdecimal()
            and len(precision + scale) < 9
            and int(scale) <= int(precision) <= 38
            and int(precision)
        ):
            raise unexpected(
                "a BIGDECIMAL has 1 to 38 digits, and a scale up to that", word.start_pos
            )
        return _declared(pl.Decimal(int(precision), int(scale)))

    def list_type(self, word: Token, item: Declared, *_: Token) -> Declared:
        _expect(word, "LIST")
        return Declared(
            item.dtype and pl.List(item.dtype), PropertyType(f"LIST({item.shown.name})")
        )

    def map_type(self, word: Token, fields: tuple[tuple[Name, Declared], ...]) -> Declared:
        _expect(word, "MAP")
        own = _declared(pl.Struct({str(key): field.dtype or pl.Null for key, field in fields}))
        return own if all(field.dtype for _, field in fields) else own._replace(dtype=None)

    def key(self, _: Name, names: Names) -> Names:
        return names

    def node(self, names: Names) -> Kind:
        return Kind(names)

    def relationship(self, start: Kind, names: Names, end: Kind) -> Kind:
        return Kind(names, (start, end))

    def mapping(self, kind: Kind, *origins: Origin) -> Mapped:
        return Mapped(kind, origins)

    def node_source(self, table: Names, renames: Any) -> Origin:
        return Origin(table, renames or ())

    def edge_source(self, table: Names, alias: Name, renames: Any, *ends: End) -> Origin:
        return Origin(table, renames or (), alias, ends)

    def end(self, node: Kind, table: Names, alias: Name, *equalities: Names) -> End:
        return End(node, table, alias, equalities)


@functools.cache
def _grammar() -> Lark:
    return Lark(Path(__file__).with_name("grammar.lark").read_text(), start="script", lexer="basic")


def parse_script(text: str) -> tuple[SetSchema | Element | Definition, ...]:
    """Give the statements of a script."""
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"a script has at most {MAX_CHARACTERS:,} characters", "TooDeep")
    try:
        depth = 0
        for token in _grammar().lex(text):
            if (depth := depth + (token == "(") - (token == ")")) > MAX_NESTING:
                raise QueryError(
                    f"brackets nest at most {MAX_NESTING} deep", "TooDeep", token.start_pos
                )
        statements: tuple[Any, ...] = _Builder().transform(_grammar().parse(text))
    except UnexpectedInput as error:
        raise _explained(error, text) from None
    except VisitError as error:
        raise error.orig_exc from None
    return statements


def _explained(error: UnexpectedInput, text: str) -> QueryError:
    wanted = set(getattr(error, "expected", None) or ())
    signs = {
        own.name: own.pattern.value for own in _grammar().terminals if own.pattern.type == "str"
    }
    words = [
        f"'{signs[own]}'"
        for own in wanted & signs.keys()
        if not ("NAME" in wanted and signs[own].isalpha())
    ]
    choices = ["a name"] * ("NAME" in wanted) + sorted(words)
    expected = f"; expected {' or '.join(choices)}" if wanted else ""
    if error.pos_in_stream is None or error.pos_in_stream < 0:
        return unexpected(f"the script ends too soon{expected}", len(text.rstrip()))
    found = getattr(error, "token", text[error.pos_in_stream])
    return unexpected(f"unexpected {str(found)!r:.40}{expected}", error.pos_in_stream)
