"""Growing lists of words that compiled code appends to.

Kernels cannot allocate, and a vertex may send any number of messages. So a full log calls back
into Python for a larger array.
"""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types

from graphcore.kernels.arrays import Offsets, offsets_of
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import intrinsic, words_at
from graphcore.kernels.threads import Share, claims, parallel

# The words of a log's head, which fills a cache line.
_ADDRESS, USED, _CAPACITY, _GROW, _NUMBER, HEAD_WORDS = 0, 1, 2, 3, 4, 16
_FIRST_CAPACITY = 1 << 12


class Spans(NamedTuple):
    """Where each chunk's entries in each lane start, and how many there are."""

    addresses: Offsets
    sizes: Offsets
    width: int
    total: int


class Logs:
    """For each thread, some lanes of entries that each have `width` words.

    A chunk of work notes in `marks` where its thread's lanes stood before and after it, so that
    entries can be read in an order that no thread count affects.

    Attributes
    ----------
    failures : list
        What went wrong in growing one, which compiled code cannot pass on.
    """

    def __init__(self, workers: int, lanes: int, width: int) -> None:
        count = workers * lanes
        heads, arrays = np.zeros((count, HEAD_WORDS), np.int64), [np.empty(0, np.int64)] * count
        self.heads, self.width = heads.reshape(workers, lanes, HEAD_WORDS), width
        self.failures: list[BaseException] = []
        failures = self.failures

        def grow(number: int) -> None:
            try:
                used = heads[number, USED]
                larger = np.empty(max(_FIRST_CAPACITY, 4 * (used + width)), np.int64)
                larger[:used], arrays[number] = arrays[number][:used], larger
                heads[number, _ADDRESS], heads[number, _CAPACITY] = larger.ctypes.data, len(larger)
            except BaseException as error:  # noqa: BLE001 - it is raised again outside the kernel
                failures.append(error)

        self._callback = ctypes.CFUNCTYPE(None, ctypes.c_int64)(grow)
        heads[:, _GROW] = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        heads[:, _NUMBER] = np.arange(count)

    def take(self, workers: Offsets, marks: Offsets) -> Spans:
        """Give what each chunk wrote, which stays in place only until the logs are next used."""
        sizes = (marks[:, 1] - marks[:, 0]) // self.width
        self.heads[:, :, USED] = 0
        addresses = self.heads[workers, :, _ADDRESS] + 8 * marks[:, 0]
        return Spans(
            np.ascontiguousarray(addresses),
            np.ascontiguousarray(sizes),
            self.width,
            int(sizes.sum()),
        )


def copy_out(spans: Spans, first_type: Any) -> tuple[Any, Offsets]:
    """Give the first word and the rest of each entry, by chunk and then by lane."""
    first = np.empty(spans.total, first_type)
    rest = np.empty((spans.total, spans.width - 1), np.int64)
    if spans.total:
        offsets = offsets_of(spans.sizes.sum(axis=1))
        parallel(
            _copy_entries, len(spans.sizes), spans, offsets, first, rest, grain=1, work=len(first)
        )
    return first, rest


@inline
def mark(heads: Offsets, marks: Offsets) -> None:
    """Note where one thread's lanes stand."""
    for lane in range(len(heads)):
        marks[lane] = heads[lane, USED]


@intrinsic
def _call(_: Any, function: Any, argument: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [args[1].type])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), [args[1]])
        return context.get_dummy_value()

    return types.none(types.int64, types.int64), generate


@inline
def new_entry(head: Any, width: int) -> Any:
    """Point at room for one more entry."""
    used = head[USED]
    if used + width > head[_CAPACITY]:
        _call(head[_GROW], head[_NUMBER])
        if used + width > head[_CAPACITY]:
            raise MemoryError("the messages do not fit in memory")
    head[USED] = used + width
    return words_at(head[_ADDRESS] + 8 * used)


@kernel
def _copy_entries(share: Share, spans: Spans, offsets: Offsets, first: Any, rest: Offsets) -> None:
    for chunk, _, _ in claims(share):
        place = offsets[chunk]
        for lane in range(spans.sizes.shape[1]):
            entries = words_at(spans.addresses[chunk, lane])
            for start in range(0, spans.sizes[chunk, lane] * spans.width, spans.width):
                # One word is the common case, and a loop would cost more than the copy.
                first[place], rest[place, 0] = entries[start], entries[start + 1]
                for j in range(2, spans.width):
                    rest[place, j - 1] = entries[start + j]
                place += 1
