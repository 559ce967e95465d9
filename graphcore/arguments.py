"""Checks of scalar arguments, so that each kind of mistake has one message."""

import functools
import math
import numbers
from collections.abc import Collection

from graphcore.errors import InputError, InputTypeError, TooLargeError


def whole_number(name: str, value: object, low: int = 0, high: int = 2**62) -> int:
    """Check that an argument is an integer within bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputTypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        bound = f"at least {low}" if int(value) < low else f"at most {high:,}"
        raise InputError(f"{name} must be {bound}, not {value}")
    return int(value)


def real_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Check that an argument is a number within bounds, and not NaN."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputTypeError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value}")
    return float(value)


def flag(name: str, value: object) -> bool:
    """Check that an argument is true or false, since any text would count as true."""
    if value not in (True, False):
        raise InputTypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Check that an argument is one of some words."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def check_room(what: str, size: int, remedy: str) -> None:
    """Refuse a result of more bytes than the machine has memory."""
    if size > 1 << 28 and size > machine_memory():
        raise TooLargeError(f"{what} would take {size / 1e9:,.0f} GB; {remedy}")


@functools.cache
def machine_memory() -> int:
    """Give the machine's memory in bytes."""
    import psutil

    return int(psutil.virtual_memory().total)
