"""Growing lists of words that compiled code appends to, one for each thread.

Kernels cannot allocate, and a vertex may send any number of messages. So a full log calls back
into Python for a larger array.
"""

import ctypes
from typing import Any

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


class Logs:
    """Logs of entries that each have `width` words.

    Attributes
    ----------
    failures : list
        What went wrong in growing one, which compiled code cannot pass on.
    """

    def __init__(self, count: int, width: int) -> None:
        heads, arrays = np.zeros((count, HEAD_WORDS), np.int64), [np.empty(0, np.int64)] * count
        self.heads, self.width = heads, width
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
        heads[:, _GROW] = ctypes.cast(self._callback, ctypes.c_void_p).value
        heads[:, _NUMBER] = np.arange(count)

    def drain(self, workers: Offsets, spans: Offsets, first_type: Any) -> tuple[Any, Offsets]:
        """Empty the logs, giving the first word and the rest of each span's entries."""
        offsets = offsets_of((spans[:, 1] - spans[:, 0]) // self.width)
        first, rest = (
            np.empty(offsets[-1], first_type),
            np.empty((offsets[-1], self.width - 1), np.int64),
        )
        if len(first):
            addresses = self.heads[workers, _ADDRESS] + 8 * spans[:, 0]
            parallel(
                _copy_entries,
                len(addresses),
                addresses,
                offsets,
                first,
                rest,
                grain=1,
                work=len(first),
            )
            self.heads[:, USED] = 0
        return first, rest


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
def _copy_entries(
    share: Share, addresses: Offsets, offsets: Offsets, first: Any, rest: Offsets
) -> None:
    width = rest.shape[1] + 1
    for chunk, _, _ in claims(share):
        entries = words_at(addresses[chunk])
        for i in range(offsets[chunk + 1] - offsets[chunk]):
            first[offsets[chunk] + i] = entries[i * width]
            for j in range(width - 1):
                rest[offsets[chunk] + i, j] = entries[i * width + j + 1]
