"""The values of the tokens for names, numbers and strings."""

import math
import re

from lark import Token

from graphcore.errors import QueryError

_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "'": "'", '"': '"', "\\": "\\"}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_INTEGER = re.compile(r"0x[0-9a-f]+|0o[0-7]+|0|[1-9][0-9]*", re.IGNORECASE)
_FLOAT = re.compile(r"[0-9]*\.[0-9]+(e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+", re.IGNORECASE)
_MOST_DIGITS = 100


def name_in(token: str) -> str:
    """Take a name out of its backticks."""
    return token[1:-1].replace("``", "`") if token.startswith("`") else str(token)


def number_in(token: Token) -> int | float:
    """Read a number. An integer's range is checked once its sign is known."""
    if _INTEGER.fullmatch(token):
        return int(token[:_MOST_DIGITS], 0)
    if not _FLOAT.fullmatch(token):
        advice = "; leave out the leading zero, or quote it" if token.isdigit() else ""
        raise QueryError(
            f"{token:.40} is no number{advice}", "InvalidNumberLiteral", token.start_pos
        )
    if math.isinf(number := float(token)):
        raise QueryError(
            f"{token:.40} is too large for a float", "FloatingPointOverflow", token.start_pos
        )
    return number


def string_in(token: Token) -> str:
    """Read a string. A backslash that begins no escape stays, as regular expressions want."""

    def unescaped(found: re.Match[str]) -> str:
        if found[1] in ("u", "U"):
            raise ValueError
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPES.get(found[1], found[0])

    try:
        # Two escaped halves of a character become the character.
        return (
            _ESCAPE.sub(unescaped, token[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16")
        )
    except (ValueError, OverflowError):
        raise QueryError(
            r"\u needs the four hexadecimal digits of a character; write a backslash as \\",
            "InvalidUnicodeLiteral",
            token.start_pos,
        ) from None
