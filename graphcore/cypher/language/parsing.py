"""From text to a syntax tree, or to an error that says what was expected."""

import functools
import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

import lark
from lark import Lark, UnexpectedToken

from graphcore.cypher.advice import alternatives, nearest
from graphcore.cypher.faults import unexpected
from graphcore.cypher.language.building import Builder
from graphcore.cypher.language.syntax import Command, Statement, Syntax, children
from graphcore.cypher.language.tokens import Tokens
from graphcore.errors import QueryError
from graphcore.kernels.cache import keep, recall

# Later stages recurse, at several Python frames for each level.
MAX_DEPTH = 150
_MOST_LISTED = 6
_NAMES = {"NAME": "a name", "GRAPH_NAME": "the name of a graph"}
_CLAUSES = ("MATCH", "WHERE", "WITH", "RETURN")
# What to write instead of other languages' words, by the word before if that matters.
_HABITS = {
    ("=", "="): "compare with a single =",
    ("", "NOT"): "NOT goes before the whole condition, as in NOT x IN list",
    ("", "GROUP"): "rows are grouped by the columns that do not aggregate",
    ("", "HAVING"): "filter groups with WITH ... WHERE",
    ("", "NULLS"): "nulls sort as the greatest value; sort by x IS NULL first",
    ("", "LIKE"): "use STARTS WITH, ENDS WITH, CONTAINS or =~",
    ("", "|"): "join strings with +",
    ("", "LOAD"): "pass a table as a parameter, and UNWIND it",
    ("INDEX", "FOR"): "there are no indexes to create; ids have one",
    ("CONSTRAINT", "FOR"): "there are no constraints",
}
_CLOSERS = {"RPAR": ")", "RSQB": "]", "RBRACE": "}", "END": "END", "THEN": "THEN"}


@functools.cache
def _grammar() -> tuple[Lark, dict[str, str]]:
    text = Path(__file__).with_name("grammar.lark").read_text()
    # Building the tables takes half a second. Lark's own cache is not written atomically.
    key = (text, lark.__version__)
    parser = recall("cypher", key, lambda data: Lark.load(io.BytesIO(data)))
    if parser is None:
        options = {"parser": "lalr", "lexer": "basic", "propagate_positions": True}
        parser, saved = Lark(text, start="statement", **options), io.BytesIO()
        parser.save(saved)
        keep("cypher", key, saved.getvalue())
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def parse(text: str) -> Statement | Command:
    """Parse one statement."""
    grammar, terminals = _grammar()
    parser: Any = grammar.parse_interactive("")
    tokens, i = Tokens(text, terminals), 0
    try:
        while i < len(tokens.found):
            token, following = tokens.token(i, parser.choices())
            parser.feed_token(token)
            i = following
        statement: Statement | Command = Builder(text).transform(parser.feed_eof())
    except UnexpectedToken:
        raise _explained(tokens, i, parser.accepts(), terminals) from None
    _check_depth(statement)
    return statement


def _wanted(accepted: Collection[str], terminals: dict[str, str]) -> list[str]:
    """List what could come next, or only the likely if that is much."""
    if "NUMBER" in accepted and "NAME" in accepted:
        return ["an expression"]
    names = [words for kind, words in _NAMES.items() if kind in accepted]
    likely = names + [word for word in _CLAUSES if word in accepted]
    likely += [f"'{text}'" for name, text in _CLOSERS.items() if name in accepted]
    every = sorted(f"'{text}'" for text, name in terminals.items() if name in accepted)
    return likely if likely and len(every) > _MOST_LISTED else names[:1] + every


def _explained(
    tokens: Tokens, i: int, accepted: Collection[str], terminals: dict[str, str]
) -> QueryError:
    expected = f"expected {alternatives(_wanted(accepted, terminals))}"
    if i == len(tokens.found):
        if bracket := tokens.unclosed():
            return unexpected(f"this {bracket[0]} is never closed", bracket.start())
        return unexpected(
            f"the query ends too soon; {expected}", tokens.found[-1].end() if i else 0
        )
    word, at = tokens.found[i][0], tokens.found[i].start()
    if word in ("..", "-") and tokens.is_in_relationship(i):
        return QueryError(
            "write the lengths of a relationship as in *1..3", "InvalidRelationshipPattern", at
        )
    if i and tokens.found[i - 1][0] == ";":
        return unexpected("a query is one statement; run the next one by itself", at)
    advice = nearest(word, (own for own in accepted if own in terminals))
    before = tokens.found[i - 1][0].upper() if i else ""
    if habit := _HABITS.get((before, word.upper())) or _HABITS.get(("", word.upper())):
        advice = f"; {habit}"
    return unexpected(f"unexpected {word!r:.40}{advice or f'; {expected}'}", at)


def _check_depth(statement: Syntax) -> None:
    level: list[Syntax] = [statement]
    for _ in range(MAX_DEPTH):
        if not (level := [child for tree in level for child in children(tree)]):
            return
    raise QueryError(f"expressions nest at most {MAX_DEPTH} deep", "TooDeep", level[0].at)
