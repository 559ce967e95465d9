"""The time and the memory that the running query may use.

Memory is the growth of the process, so it covers Polars, NumPy and Python alike. It is
sampled as work goes on, and whatever is about to allocate much asks first.
"""

import contextlib
import math
import re
import time
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

import psutil

from graphcore.arguments import real_number
from graphcore.errors import InputError, TimeLimitError, TooLargeError

_SECONDS_BETWEEN_SAMPLES = 0.01
_SMALL_BYTES = 1 << 22
_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def _bytes_of(limit: float | str) -> float:
    if not isinstance(limit, str):
        return real_number("memory_limit", limit, 1)
    if not (found := re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", limit.lower())):
        raise InputError(f"memory_limit is a number of bytes or text such as '4GB', not {limit!r}")
    unit = (1024 if found[3] else 1000) ** _POWERS[found[2]]
    return real_number("memory_limit", float(found[1]) * unit, 1)


def _own_memory() -> int:
    # The pages of a mapped graph file are shared, and the system takes them back as needed.
    info = psutil.Process().memory_info()
    return int(info.rss - getattr(info, "shared", 0))


def _free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    with contextlib.suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - _own_memory())
    return free


class Budget:
    """The limits of one query, the moment at which it began, and its warnings."""

    def __init__(self, time_limit: float | None = None, memory_limit: float | str | None = None):
        self.seconds = math.inf if time_limit is None else real_number("time_limit", time_limit, 0)
        self.bytes = None if memory_limit is None else _bytes_of(memory_limit)
        self.epoch_nanos, self._began = time.time_ns(), time.monotonic()
        self._next_sample = self._began + _SECONDS_BETWEEN_SAMPLES
        # A quick query never pays for asking the system.
        self._ceiling: float | None = None
        self.warnings: dict[str, None] = {}

    def take_warnings(self) -> list[str]:
        """Give each warning once."""
        taken, self.warnings = list(self.warnings), {}
        return taken

    def check(self, more: float) -> None:
        """Raise if time is up, or if there is no room for `more` bytes."""
        now = time.monotonic()
        if now - self._began > self.seconds:
            raise TimeLimitError(f"the query ran past its time_limit={self.seconds:g} seconds")
        if now < self._next_sample and more < _SMALL_BYTES:
            return
        self._next_sample, used = now + _SECONDS_BETWEEN_SAMPLES, _own_memory()
        if self._ceiling is None:
            self.bytes = self.bytes or _free_memory() / 2
            self._ceiling = used + self.bytes
        if used + more > self._ceiling:
            raise TooLargeError(
                f"the query needs more than {(self.bytes or 0) / 1e6:,.0f} MB; aggregate, add a "
                "LIMIT, bound its variable-length patterns, or pass a larger memory_limit="
            )


_running: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextlib.contextmanager
def within(budget: Budget) -> Iterator[None]:
    """Hold the work in a block to a budget."""
    token = _running.set(budget)
    try:
        yield
    finally:
        _running.reset(token)


def check(more: float = 0) -> None:
    """Raise if the running query is out of time, or has no room for `more` bytes."""
    if budget := _running.get():
        budget.check(more)


def warn(message: str) -> None:
    """Note what the user should hear once the running query is done."""
    if budget := _running.get():
        budget.warnings[message] = None


def statement_time() -> int:
    """Give the nanoseconds from 1970 to the start of the running query."""
    return (_running.get() or Budget()).epoch_nanos
