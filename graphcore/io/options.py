"""Checking the options of readers and writers."""

import codecs
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from graphcore.arguments import one_of
from graphcore.errors import InputError

_SLIPS = {"sep": "separator", "delimiter": "separator", "sheet": "member", "sheet_name": "member"}


def takes(function: Callable[..., Any], option: str) -> bool:
    """Tell whether a reader or a writer has some option."""
    parameters = inspect.signature(function).parameters
    return option in parameters or any(p.kind == p.VAR_KEYWORD for p in parameters.values())


def refuse_other_options(function: Callable[..., Any], options: Iterable[str], format: str) -> None:
    """Refuse an option that would have no effect."""
    for option in options:
        if not takes(function, option):
            raise no_such_option(option, format)


def no_such_option(option: str, format: str) -> InputError:
    """Make the error for an option, with our name for it if it is one of pandas'."""
    hint = f"; did you mean {_SLIPS[option]}=?" if option in _SLIPS else ""
    return InputError(f"the option {option}= does not apply to the format {format}{hint}")


def wants_text(id_type: object) -> bool | None:
    """Read ``id_type=``."""
    if id_type is None:
        return None
    return one_of("id_type", getattr(id_type, "__name__", id_type), ("int", "str")) == "str"


def check_encoding(encoding: Any) -> None:
    """Refuse what is no encoding of text."""
    try:
        b"".decode(codecs.lookup(encoding).name)
    except (LookupError, TypeError):
        raise InputError(f"there is no encoding named {encoding!r}") from None
