"""The one thread pool, on which serial kernels share out a range by claiming chunks of it.

Numba's own threading layers abort under two Python threads or after a fork, so they are not
used. A kernel that runs here takes a `Share` first, and loops over its `claims`::

    for chunk, lo, hi in claims(share):
        ...

Chunks depend on the range alone, so results kept by chunk do not depend on the thread count.
"""

import contextlib
import contextvars
import numbers
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from graphcore.errors import InputError
from graphcore.kernels.arrays import Offsets
from graphcore.kernels.intrinsics import intrinsic
from graphcore.progress import Report, silent

MAX_THREADS = 1024
# Work is counted in edges or elements. Below this much, waking a thread costs more than it saves.
MIN_PARALLEL_WORK = 1 << 16
# The calling thread returns to Python after about this much work, so that Ctrl-C is heard.
WORK_BETWEEN_SIGNALS = 1 << 25
DEFAULT_GRAIN = 1 << 15


class Share(NamedTuple):
    """One thread's handle on a range that several work through."""

    counter: Offsets
    size: int
    grain: int
    quota: int
    worker: int


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Pool:
    def __init__(self) -> None:
        self.threads = _usable_cores()
        self.restart()

    def restart(self) -> None:
        # The executor starts threads only as they are needed.
        self.executor = ThreadPoolExecutor(max(1, self.threads - 1), "graphcore")


_pool, _is_alone = _Pool(), contextvars.ContextVar("alone", default=False)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.restart)


def set_threads(count: int | None = None) -> None:
    """Set how many threads the kernels use. Answers never depend on it.

    Polars has a pool of its own, which the variable ``POLARS_MAX_THREADS`` sizes.

    Parameters
    ----------
    count : int, optional
        By default, the cores that this process may use.

    Examples
    --------
    >>> gx.set_threads(1)
    >>> gx.get_threads()
    1
    >>> gx.set_threads()
    """
    count = _usable_cores() if count is None else count
    if not isinstance(count, numbers.Integral) or not 1 <= count <= MAX_THREADS:
        raise InputError(f"threads must be a whole number from 1 to {MAX_THREADS}, not {count!r}")
    _pool.threads = int(count)
    _pool.restart()


def get_threads() -> int:
    """Tell how many threads the kernels use.

    Examples
    --------
    >>> gx.get_threads() >= 1
    True
    """
    return _pool.threads


def workers_for(work: int) -> int:
    """Tell how many threads so much work deserves, for sizing their scratch space."""
    if work < MIN_PARALLEL_WORK or _is_alone.get():
        return 1
    return min(_pool.threads, 2 * work // MIN_PARALLEL_WORK)


@contextlib.contextmanager
def on_this_thread() -> Iterator[None]:
    """Keep the kernels that this thread calls off the pool, as on a worker of a cluster."""
    token = _is_alone.set(True)
    try:
        yield
    finally:
        _is_alone.reset(token)


def count_chunks(size: int, grain: int = DEFAULT_GRAIN) -> int:
    """Tell into how many chunks `parallel` cuts a range."""
    return -(-size // grain)


def parallel(
    function: Callable[..., None],
    size: int,
    *args: Any,
    grain: int = DEFAULT_GRAIN,
    work: int | None = None,
    workers: int | None = None,
    report: Report = silent,
) -> None:
    """Run ``function(share, *args)`` on the pool until all of ``range(size)`` is claimed.

    `work` estimates the whole job, where that is not `size`. `workers` bounds
    ``share.worker``, and is required of a kernel that keeps scratch space for each.
    """
    chunks = -(-size // grain)
    work = size if work is None else int(work)
    counter = np.zeros(1, np.int64)
    if work < MIN_PARALLEL_WORK and report is silent and (workers or 1) == 1:
        if chunks:
            function(Share(counter, size, grain, chunks, 0), *args)
        return
    helpers: list[Future[None]] = []
    try:
        for worker in range(1, min(workers or workers_for(work), chunks)):
            share = Share(counter, size, grain, chunks, worker)
            try:
                helpers.append(_pool.executor.submit(function, share, *args))
            except RuntimeError:  # The interpreter is exiting, so this thread does it all.
                break
        quota = max(1, chunks * WORK_BETWEEN_SIGNALS // max(work, WORK_BETWEEN_SIGNALS))
        while counter[0] < chunks:
            function(Share(counter, size, grain, quota, 0), *args)
            report(min(int(counter[0]) / chunks, 1))
    finally:
        counter[0] = chunks
        for helper in helpers:
            if not helper.cancel():
                helper.result()


_CLAIM = types.UniTuple(types.int64, 3)


class _Claims(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("claims", _CLAIM)


@register_model(_Claims)
class _ClaimsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        pointer = types.EphemeralPointer(types.int64)
        members = [("counter", pointer), ("quota", pointer)]
        super().__init__(manager, kind, [*members, ("size", types.int64), ("grain", types.int64)])


@intrinsic
def claims(_: Any, share: Any) -> Any:
    """Iterate over the ``(chunk, lo, hi)`` that this thread wins."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter, size, grain, quota, _ = cgutils.unpack_tuple(builder, args[0])
        state = context.make_helper(builder, signature.return_type)
        state.counter = context.make_array(share[0])(context, builder, counter).data
        state.quota = cgutils.alloca_once_value(builder, quota)
        state.size, state.grain = size, grain
        return state._getvalue()

    return _Claims()(share), generate


def _next_claim(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], args[0])
    quota = builder.load(state.quota)
    zero, one = quota.type(0), quota.type(1)
    result.set_valid(False)
    with builder.if_then(builder.icmp_signed(">", quota, zero)):
        builder.store(builder.sub(quota, one), state.quota)
        chunk = builder.atomic_rmw("add", state.counter, one, "monotonic")
        lo = builder.mul(chunk, state.grain)
        hi = builder.add(lo, state.grain)
        hi = builder.select(builder.icmp_signed("<", hi, state.size), hi, state.size)
        result.set_valid(builder.icmp_signed("<", lo, state.size))
        result.yield_(context.make_tuple(builder, _CLAIM, (chunk, lo, hi)))


lower_builtin("iternext", _Claims)(iternext_impl(RefType.UNTRACKED)(_next_claim))
