"""From text to the tokens that the grammar wants.

No word is reserved: one is a keyword only where the parser could take that keyword.
"""

import itertools
import re
from collections.abc import Collection, Mapping

from lark import Token

from graphcore.cypher.faults import unexpected
from graphcore.cypher.language.literals import name_in
from graphcore.errors import QueryError

MAX_NESTING = 64
MAX_CHARACTERS = 1 << 24

_TOKEN = re.compile(
    r"""
    (?P<SKIPPED> \s+ | //[^\n]* | /\*.*?\*/ )
  | (?P<NAME> [^\W\d]\w* | (?:`[^`]*`)+ )
  | (?P<NUMBER> (?: \d+\.\d+ | \.\d+ | \d+ ) (?:[eE][-+]\d)? \w* )
  | (?P<STRING> '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+"
      | \u2018[^\u2019]*\u2019 | \u201c[^\u201d]*\u201d )
  | (?P<PARAMETER> \$(?: \w+ | (?:`[^`]*`)+ ) )
  | (?P<SIGN> \.\. | <> | <= | >= | != | =~ | \+= | /(?!\*) | [-+*%^=<>()\[\]{}.,:;|&] )
  | (?P<STRAY> . )
    """,
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# These are also the usual names of variables, so the bracket or word must follow.
_FOLLOWED_BY = dict.fromkeys(
    ("ALL", "ANY", "NONE", "SINGLE", "REDUCE", "SHORTESTPATH", "ALLSHORTESTPATHS"), "("
)
_FOLLOWED_BY |= dict.fromkeys(("EXISTS", "COUNT"), "{") | {"COPY": "OF"}


def _stray(character: str, at: int) -> QueryError:
    if character in "'\"`/":
        return unexpected(
            f"this {'comment' if character == '/' else 'quotation'} is never closed", at
        )
    detail = "UnexpectedSyntax" if character.isascii() else "InvalidUnicodeCharacter"
    return QueryError(f"the character {character!r} has no meaning here", detail, at)


def _significant(text: str) -> list[re.Match[str]]:
    return [found for found in _TOKEN.finditer(text) if found.lastgroup != "SKIPPED"]


def ends_statement(text: str) -> bool:
    """Tell whether text ends with a semicolon that is in no string or comment."""
    return [own[0] for own in _significant(text)[-1:]] == [";"]


def split_statements(script: str) -> list[str]:
    """Cut a script at its semicolons, leaving out what is empty."""
    cuts = [0, *(token.end() for token in _significant(script) if token[0] == ";"), len(script)]
    parts = (script[start:end].strip() for start, end in itertools.pairwise(cuts))
    return [part for part in parts if any(token[0] != ";" for token in _significant(part))]


class Tokens:
    """The words and signs of a query, with its brackets paired.

    `terminals` gives the grammar's name for each keyword and sign.
    """

    def __init__(self, text: str, terminals: Mapping[str, str]) -> None:
        if len(text) > MAX_CHARACTERS:
            raise QueryError(
                f"a query has at most {MAX_CHARACTERS:,} characters; pass data as parameters"
            )
        self._terminals = terminals
        self.found = _significant(text)
        self._texts = [own[0] for own in self.found] + [""] * 8
        self._kinds = [own.lastgroup or "" for own in self.found] + [""] * 8
        # For each opening bracket its closer, and the commas and bars directly within it.
        self._closer: dict[int, int] = {}
        self._marks: dict[int, dict[str, int]] = {}
        self._opener: list[int] = []
        self._awaiting_bar: set[int] = set()
        self._pair_brackets()

    def _pair_brackets(self) -> None:
        stack = [-1]
        for i, own in enumerate(self.found):
            self._opener.append(stack[-1])
            if own.lastgroup == "STRAY":
                raise _stray(own[0], own.start())
            if own[0] in _CLOSERS:
                stack.append(i)
                if len(stack) > MAX_NESTING + 1:
                    raise QueryError(
                        f"brackets nest at most {MAX_NESTING} deep", "TooDeep", own.start()
                    )
            elif own[0] in ",|":
                self._marks.setdefault(stack[-1], {})[own[0]] = i
            elif len(stack) > 1 and own[0] == _CLOSERS[self._texts[stack[-1]]]:
                self._closer[stack.pop()] = i

    def is_in_relationship(self, i: int) -> bool:
        """Tell whether a token is between the brackets of a relationship."""
        return self._texts[self._opener[i] - 1 : self._opener[i] + 1] == ["-", "["]

    def unclosed(self) -> re.Match[str] | None:
        """Give the last bracket that is never closed."""
        opened = (
            i for i, text in enumerate(self._texts) if text in _CLOSERS and i not in self._closer
        )
        return None if (last := max(opened, default=None)) is None else self.found[last]

    def token(self, i: int, accepted: Collection[str]) -> tuple[Token, int]:
        """Give a token, typed by what follows it and by what the parser accepts, and the next."""
        kind, text, end = self._type(i, accepted), self._texts[i], i + 1
        if "GRAPH_NAME" in accepted and (kind in ("NAME", "NUMBER") or self._goes_on(i)):
            while self._goes_on(end - 1):
                end += 1
            kind, text = "GRAPH_NAME", "".join(map(name_in, self._texts[i:end]))
        return Token(kind, text, self.found[i].start(), 0, 0, 0, 0, self.found[end - 1].end()), end

    def _goes_on(self, i: int) -> bool:
        """Tell whether a token and the next are of one name, such as ``social-net.2018``."""
        fits = (
            self._kinds[at] in ("NAME", "NUMBER") or self._texts[at] in ("-", ".")
            for at in (i, i + 1)
        )
        return all(fits) and self.found[i].end() == self.found[i + 1].start()

    def _type(self, i: int, accepted: Collection[str]) -> str:
        text, kind = self._texts[i], self._kinds[i]
        if kind == "NAME" and (word := text.upper()) in self._terminals and word in accepted:
            needed = _FOLLOWED_BY.get(word) if "NAME" in accepted else None
            if word in ("REDUCE", "FOREACH"):
                self._awaiting_bar.add(i + 1)
            return word if needed in (None, self._texts[i + 1].upper()) else kind
        if text == "(" and "_PATTERN" in accepted and self._begins_pattern(i):
            return "_PATTERN"
        if text == "[" and "_EACH" in accepted and (form := self._comprehension(i)):
            self._awaiting_bar.add(i)
            return form
        if text == "|" and self._begins_result(i, accepted):
            self._awaiting_bar.remove(self._opener[i])
            return "_BAR"
        return self._terminals[text] if kind == "SIGN" else kind

    def _begins_result(self, i: int, accepted: Collection[str]) -> bool:
        # After a label, a bar could also add another. The last bar cannot.
        opener, could_add = self._opener[i], self._terminals["|"] in accepted
        return opener in self._awaiting_bar and (not could_add or self._marks[opener]["|"] == i)

    def _begins_pattern(self, i: int) -> bool:
        texts, inside = self._texts, i + 1 + (self._kinds[i + 1] == "NAME")
        if texts[i] != "(" or (
            texts[inside] not in (")", ":", "{") and self._kinds[inside] != "PARAMETER"
        ):
            return False
        dash = self._closer.get(i, len(self.found)) + 1
        dash += texts[dash] == "<"
        second = self._closer.get(dash + 1, dash) + 1 if texts[dash + 1] == "[" else dash + 1
        return (
            texts[dash] == texts[second] == "-"
            and texts[second + 1 + (texts[second + 1] == ">")] == "("
        )

    def _comprehension(self, i: int) -> str | None:
        marks, texts = self._marks.get(i, {}), self._texts
        if "," in marks:
            return None
        if self._kinds[i + 1] == "NAME" and texts[i + 2].upper() == "IN":
            return None if texts[i + 1].upper() in ("NULL", "TRUE", "FALSE") else "_EACH"
        start = i + 3 if texts[i + 2] == "=" else i + 1
        is_pattern = self._begins_pattern(start) or texts[start].upper().endswith(
            ("SHORTESTPATH", "SHORTESTPATHS")
        )
        return "_MATCHES" if "|" in marks and is_pattern else None
