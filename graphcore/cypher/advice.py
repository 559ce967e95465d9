"""Parts of messages: suggestions for misspelt names, and lists of choices."""

import difflib
from collections.abc import Collection, Iterable, Sequence


def nearest(word: str, choices: Iterable[str]) -> str:
    """Give the end of a message that offers the closest choice, if any is close."""
    by_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_case, 1, 0.7)
    return f"; did you mean {by_case[close[0]]}?" if close else ""


def nearest_or_all(word: str, choices: Collection[str]) -> str:
    """Give the end of a message that offers the closest choice, or else lists them."""
    return nearest(word, choices) or f"; there are {', '.join(choices) or 'none'}"


def alternatives(words: Sequence[str]) -> str:
    """Write ``a, b or c``."""
    return " or ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
