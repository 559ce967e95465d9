"""A growing set of ids, numbered in order of arrival."""

import copy

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.ids import IdColumn, text_hashes
from graphcore.kernels.arrays import Array, Offsets, Vertices, with_room
from graphcore.kernels.hashing import MISSING, KeyTable, first_rows
from graphcore.streaming.row_log import RowLog


class IdTable:
    """Ids of one type, which the first of them decides. None is ever taken out."""

    def __init__(self, ids: IdColumn) -> None:
        self._table, self._seed = KeyTable(len(ids)), 0
        self._integers: Offsets = np.empty(0, np.int64)
        self._texts = RowLog(pl.Series("id", [], pl.String).to_frame())
        self.is_text, self._negative, self._unsigned = isinstance(ids, pl.Series), False, False
        # The ids below this are their own numbers.
        self._plain = 0
        self.intern(ids, "the ids")
        if not self.is_text and np.array_equal(ids, np.arange(len(ids))):
            self._plain = len(ids)

    def __len__(self) -> int:
        return self._table.count

    def frozen(self) -> "IdTable":
        """Give a table from which any thread may `take` the ids so far."""
        twin = copy.copy(self)
        twin._texts = self._texts.frozen(len(self))
        return twin

    def _keys(self, ids: IdColumn, name: str) -> Offsets:
        if isinstance(ids, pl.Series) != self.is_text and len(self) and len(ids):
            kinds = ("text", "integers") if self.is_text else ("integers", "text")
            raise InputTypeError(
                f"the ids so far are {kinds[0]}, but {name} holds {kinds[1]}; cast it"
            )
        if isinstance(ids, pl.Series):
            return text_hashes(ids, self._seed)
        unsigned = ids.dtype == np.uint64
        if (unsigned and self._negative) or (
            self._unsigned and not unsigned and ids.min(initial=0) < 0
        ):
            raise InputError("ids are both negative and above 2**63; cast them to text")
        return ids.astype(np.int64, copy=False)

    def _are_plain(self, ids: IdColumn) -> bool:
        return (
            isinstance(ids, np.ndarray)
            and ids.min(initial=0) >= 0
            and ids.max(initial=0) < self._plain
        )

    def find(self, ids: IdColumn, name: str) -> Vertices:
        """Give each id's number, or `MISSING`."""
        if self._are_plain(ids):
            return np.array(ids, np.int32)
        codes = self._table.find(self._keys(ids, name))
        if isinstance(ids, pl.Series) and len(self) and self.is_text:
            codes[(self.take(np.maximum(codes, 0)) != ids).to_numpy()] = MISSING
        return codes

    def intern(self, ids: IdColumn, name: str) -> Vertices:
        """Give each id's number, adding those that are new."""
        if self._are_plain(ids):
            return np.array(ids, np.int32)
        keys, known = self._keys(ids, name), len(self)
        codes = self._table.intern(keys)
        if len(self) > known:
            rows, self.is_text = first_rows(codes, known, len(self)), isinstance(ids, pl.Series)
            if isinstance(ids, pl.Series):
                self._texts.write(np.arange(known, len(self)), ids.gather(rows).to_frame("id"))
            else:
                self._integers = with_room(self._integers, len(self))
                self._integers[known : len(self)] = keys[rows]
                self._unsigned |= ids.dtype == np.uint64
                self._negative |= ids.dtype != np.uint64 and bool(keys[rows].min() < 0)
        if isinstance(ids, pl.Series) and len(ids) and not (self.take(codes) == ids).all():
            self._rehash()
            return self.intern(ids, name)
        return codes

    def _rehash(self) -> None:
        """Two texts have the same hash, so choose a seed under which those so far all differ."""
        texts, count = pl.Series(self.take(np.arange(len(self)))), -1
        while count != len(texts):
            self._table, self._seed = KeyTable(len(texts)), self._seed + 1
            self._table.intern(text_hashes(texts, self._seed))
            count = len(self)

    def take(self, codes: Array) -> IdColumn:
        """Give the ids with some numbers."""
        if self.is_text:
            return self._texts.read(codes).to_series()
        integers = self._integers[codes]
        return integers.view(np.uint64) if self._unsigned else integers
