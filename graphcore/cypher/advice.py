"""Suggestions for misspelt names."""

import difflib
from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str]) -> str:
    """Give the end of a message that offers the closest choice, if any is close."""
    by_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_case, 1, 0.7)
    return f"; did you mean {by_case[close[0]]}?" if close else ""
