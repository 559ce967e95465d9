"""Ctrl-C and SIGTERM, which must not leave anything half done."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any


def _can_set_handlers() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the end, so that it cannot leave a batch half applied."""
    if not (_can_set_handlers() and callable(signal.getsignal(signal.SIGINT))):
        yield
        return
    caught: list[Any] = []
    handler: Any = signal.signal(signal.SIGINT, lambda *details: caught.append(details))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        handler(*caught[0])


@contextlib.contextmanager
def handling_stops(handler: Callable[..., None]) -> Iterator[None]:
    """Pass Ctrl-C and SIGTERM to a handler until the end."""
    kinds = (signal.SIGINT, signal.SIGTERM) if _can_set_handlers() else ()
    before = {kind: signal.signal(kind, handler) for kind in kinds}
    try:
        yield
    finally:
        for kind, own in before.items():
            signal.signal(kind, own)


def exit_on_sigterm() -> None:
    """Make SIGTERM run the exit hooks, which stop each context, unless the program handles it."""
    if _can_set_handlers() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda kind, _: sys.exit(128 + kind))
