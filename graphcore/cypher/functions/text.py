"""Functions and tests of strings. Places count characters from 0."""

import uuid
from collections.abc import Callable
from typing import Any

import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.faults import bad_argument
from graphcore.cypher.functions.table import define, either, on_series
from graphcore.cypher.values.columns import Column, Constant, Typed
from graphcore.cypher.values.kinds import ANY, BOOLEAN, INTEGER, LIST, STRING
from graphcore.cypher.values.series import from_series

# Unicode's white space, spelt out because Python and Polars differ on four control characters.
BLANKS = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def _count(number: int) -> int:
    if number < 0:
        raise bad_argument(f"a place or a length cannot be {number}", "NegativeIntegerArgument")
    return number


def _literal(series: pl.Series) -> pl.Expr:
    """Give a series as an expression. One of a single row fits any other length."""
    return pl.lit(series).first() if len(series) == 1 else pl.lit(series)


def _test(name: str, scalar: Callable[[str, str], bool], vector: Callable[..., Any]) -> None:
    """Define a test that is null unless both sides are strings."""
    form = on_series(vector, pl.String, str)
    # A regular expression is checked and anchored in Python, so it must be a constant.
    if name != "=~":
        by_row = on_series(lambda a, b: vector(_literal(a), _literal(b)), pl.String, pl.String)
        form = either(form, by_row)
    define(
        name,
        (ANY, ANY),
        BOOLEAN,
        lambda a, b: scalar(a, b) if type(a) is type(b) is str else None,
        form,
    )


def _matches(texts: pl.Series, pattern: str) -> pl.Series:
    # Polars' engine takes linear time whatever the pattern, so no query can hang in it.
    try:
        pl.Series([""]).str.contains(pattern)
        return texts.str.contains(rf"\A(?:{pattern})\z")
    except pl.exceptions.PolarsError as error:
        reasons = [line for line in str(error).splitlines() if line.startswith("error: ")]
        reason = reasons[0].removeprefix("error: ") if reasons else "it is too large"
        raise bad_argument(f"cannot use the regular expression {pattern!r:.60}: {reason}") from None


_test("STARTS WITH", str.startswith, lambda a, b: a.str.starts_with(b))
_test("ENDS WITH", str.endswith, lambda a, b: a.str.ends_with(b))
_test("CONTAINS", str.__contains__, lambda a, b: a.str.contains(b, literal=True))
_test("=~", lambda a, b: _matches(pl.Series([a]), b).item(), _matches)

_OF_ONE: dict[str, tuple[Callable[[str], str], Callable[[pl.Series], pl.Series]]] = {
    "toUpper": (str.upper, lambda s: s.str.to_uppercase()),
    "toLower": (str.lower, lambda s: s.str.to_lowercase()),
    "trim": (lambda s: s.strip(BLANKS), lambda s: s.str.strip_chars()),
    "lTrim": (lambda s: s.lstrip(BLANKS), lambda s: s.str.strip_chars_start()),
    "rTrim": (lambda s: s.rstrip(BLANKS), lambda s: s.str.strip_chars_end()),
}
for _name, (_scalar, _vector) in _OF_ONE.items():
    define(_name, STRING, STRING, _scalar, on_series(_vector, pl.String))


def _substring(text: str, start: int, length: int | None = None) -> str:
    return text[_count(start) :][: None if length is None else _count(length)]


def _slicing(compute: Callable[..., pl.Series]) -> Callable[..., Column | None]:
    return on_series(
        lambda s, *n: compute(s, *n) if all(0 <= own < 2**31 for own in n) else None,
        pl.String,
        int,
        int,
    )


def _replace(text: str, old: str, new: str) -> str:
    budget.check(len(new) * (text.count(old) if len(new) > len(old) else 0))
    return text.replace(old, new)


def _replace_all(texts: pl.Series, old: str, new: str) -> pl.Series | None:
    if not old:
        return None
    budget.check(texts.estimated_size() * (1 + len(new) // len(old)))
    return texts.str.replace_all(old, new, literal=True)


def _split_all(texts: Column, separator: Column) -> Column | None:
    match texts, separator:
        case Typed(series), Constant(str(by)) if by and series.dtype == pl.String:
            return from_series(series.str.split(by))
    return None


define(
    "left",
    (STRING, INTEGER),
    STRING,
    lambda s, n: s[: _count(n)],
    _slicing(lambda s, n: s.str.head(n)),
)
define(
    "right",
    (STRING, INTEGER),
    STRING,
    lambda s, n: s[max(len(s) - _count(n), 0) :],
    _slicing(lambda s, n: s.str.tail(n)),
)
define(
    "substring",
    (STRING, INTEGER, INTEGER),
    STRING,
    _substring,
    _slicing(lambda s, *n: s.str.slice(*n)),
    optional=1,
)
define(
    "replace",
    (STRING, STRING, STRING),
    STRING,
    _replace,
    on_series(_replace_all, pl.String, str, str),
)
define("split", (STRING, STRING), LIST, lambda s, by: s.split(by) if by else list(s), _split_all)
define("randomUUID", (), STRING, lambda: str(uuid.uuid4()), volatile=True)
