"""The vertices of a graph as users address them: by id, or by ``(label, id)``."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError, NotFoundError
from graphcore.graph.ids import Ids, as_id_column, check_vertex_count, is_blank
from graphcore.graph.tables import from_pandas, has_own_index, rows_at, stack
from graphcore.kernels.arrays import Array, Vertices, offsets_of, read_only
from graphcore.kernels.hashing import MISSING

Labels = tuple[str, ...]
# An id, or (label, id) in a graph with several vertex tables.
Key = Any

# Up to this many ids are looked up one by one, which builds no hash table.
_FEW_KEYS = 64


def parse_labels(key: object) -> Labels:
    """Split a table's key, such as ``"Post:Message"``, into its labels."""
    if not isinstance(key, str) or not all(key.split(":")):
        raise InputError(f"a label is text such as 'Person' or 'Post:Message', not {key!r}")
    return tuple(key.split(":"))


class VertexIndex:
    """One set of labels and one `Ids` for each vertex table. Tables follow each other in order."""

    def __init__(self, ids: Sequence[Ids], labels: Sequence[Labels] = ((),)) -> None:
        self.ids, self.labels = tuple(ids), tuple(labels)
        self.offsets = offsets_of(np.array([len(table) for table in self.ids], np.int64))
        self.labelled = any(self.labels)
        check_vertex_count(len(self))

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return VertexIndex, (self.ids, self.labels)

    @cached_property
    def array(self) -> Array:
        """Every id, in vertex order."""
        arrays = [table.array for table in self.ids]
        if len(arrays) == 1:
            return arrays[0]
        mixed = len({array.dtype for array in arrays}) > 1
        return read_only(np.concatenate(arrays, dtype=object if mixed else None))

    def frame(self, positions: Array | None = None) -> pl.DataFrame:
        """Give the columns that identify some vertices: ``id``, after ``label`` if there is one."""
        if positions is not None and not self.labelled and self.ids[0].is_range:
            return pl.Series(
                "id", np.add(positions, self.ids[0].column[0], dtype=np.int64)
            ).to_frame()
        whole = self._frame
        return whole.clone() if positions is None else rows_at(whole, positions)

    def pairs(self, src: Array, dst: Array) -> pl.DataFrame:
        """Give the columns that identify pairs of vertices: ``src``, ``dst`` and their labels."""
        return pl.DataFrame(
            [
                column.alias(side if column.name == "id" else f"{side}_label")
                for side, positions in (("src", src), ("dst", dst))
                for column in self.frame(positions)
            ]
        )

    @cached_property
    def _frame(self) -> pl.DataFrame:
        frames = [table.series.to_frame() for table in self.ids]
        if self.labelled:
            frames = [
                frame.select(pl.lit(":".join(labels)).alias("label"), "id")
                for frame, labels in zip(frames, self.labels, strict=True)
            ]
        return stack(frames).rechunk()

    def keys(self, positions: Array) -> Array:
        """Give the keys of some vertices: ids, or ``(label, id)`` where there are many tables."""
        if len(self.ids) == 1:
            chosen = self.ids[0].column[positions]
            return chosen.to_numpy() if isinstance(chosen, pl.Series) else chosen
        names = np.array([":".join(labels) for labels in self.labels], object)
        tables = np.searchsorted(self.offsets, positions, side="right") - 1
        pairs = zip(names[tables], self.array[positions].tolist(), strict=True)
        return np.fromiter(pairs, object, len(positions))

    def key(self, position: int | np.integer[Any]) -> Key:
        """Give the key of one vertex, as plain Python values."""
        return self.keys(np.array([position])).tolist()[0]

    def is_by_id(self, values: Any) -> bool:
        """Tell a pandas series whose index holds ids. Refuse one that could be read both ways."""
        if has_own_index(values) or not (from_pandas(values) and hasattr(values, "index")):
            return has_own_index(values)
        rows = np.arange(len(self))
        if (
            self.array.dtype != object
            and (self.array != rows).any()
            and (np.sort(self.array) == rows).all()
        ):
            raise InputError(
                "the series' index could be ids or row numbers, and here they differ; "
                "pass series.to_dict() for ids, or series.to_numpy() for vertex order"
            )
        return False

    def tables_with(self, label: str) -> list[int]:
        """List the tables that have a label, or all the labels in ``"A:B"``."""
        wanted = set(label.split(":"))
        return [i for i, labels in enumerate(self.labels) if wanted <= set(labels)]

    def is_one_key(self, value: object) -> bool:
        """Tell one key from a collection of keys."""
        if isinstance(value, str | bytes | int) or self._is_pair(value):
            return True
        return not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0

    def _is_pair(self, value: object) -> bool:
        match value:
            case tuple((str(label), _)):
                return bool(self.tables_with(label))
        return False

    def matches(self, key: Key) -> list[int]:
        """List the positions of the vertices that a key could mean."""
        pair = self._is_pair(key)
        tables = self.tables_with(key[0]) if pair else range(len(self.ids))
        found = {table: self.ids[table].find(key[1] if pair else key) for table in tables}
        return [int(self.offsets[table]) + at for table, at in found.items() if at != MISSING]

    def locate(self, key: Key, what: str = "vertex") -> int:
        """Give the position of a key, which must name exactly one vertex."""
        key = key.item() if isinstance(key, np.generic | np.ndarray) and key.ndim == 0 else key
        if not self.is_one_key(key):
            raise InputError(f"{what} must be one id, not {key!r:.60}")
        found = self.matches(key)
        if not found:
            raise NotFoundError(f"{what} {key!r} is not in the graph{self._hint(key)}")
        if len(found) > 1:
            choices = " or ".join(repr(self.key(position)) for position in found)
            raise InputError(f"{what} {key!r} is ambiguous; write {choices}")
        return found[0]

    def _hint(self, key: Key) -> str:
        kinds = {table.is_text for table in self.ids if len(table)}
        if isinstance(key, str | int) and kinds == {not isinstance(key, str)}:
            return f", whose ids are {'integers' if isinstance(key, str) else 'text'}"
        return ""

    def locate_all(self, keys: Any, what: str = "vertex", *, lenient: bool = False) -> Vertices:
        """Give the positions of one key or many. All must exist, unless it is `lenient`."""
        if self.is_one_key(keys):
            keys = [keys]
        elif not hasattr(keys, "__len__") or isinstance(keys, set | frozenset):
            keys = list(keys)
        if len(keys) <= _FEW_KEYS or self.labelled:
            wanted = (key for key in keys if not lenient or self.matches(key))
            return np.array([self.locate(key, what) for key in wanted], np.int32)
        column = as_id_column(keys, what)
        positions = self.ids[0].find_all(column)
        if lenient:
            return positions.compress(positions != MISSING)
        if positions.min() == MISSING:
            self.locate(column[int(positions.argmin())], what)
        return positions

    def equals(self, other: "VertexIndex") -> bool:
        """Tell whether both have the same vertices in the same order."""
        return self is other or (
            self.labels == other.labels and all(map(Ids.equals, self.ids, other.ids))
        )

    def find_all(self, other: "VertexIndex", *, strict: bool = False) -> Vertices:
        """Give the position here of each vertex of another index, or `MISSING`.

        If `strict`, ids that cannot match because of their type are an error.
        """
        if strict and self.labelled != other.labelled and len(self) and len(other):
            raise InputError("one graph has vertex labels and one has none, so no vertex can match")
        positions = np.full(len(other), MISSING, np.int32)
        own = {frozenset(labels): table for table, labels in enumerate(self.labels)}
        for theirs, labels in enumerate(other.labels):
            if (table := own.get(frozenset(labels))) is not None:
                found = self.ids[table].find_all(other.ids[theirs].column, strict=strict)
                found[found != MISSING] += int(self.offsets[table])
                positions[other.offsets[theirs] : other.offsets[theirs + 1]] = found
        return positions

    def find_same(self, other: "VertexIndex", what: str) -> Vertices:
        """Do as `find_all` does, for an index that must have the same vertices."""
        positions = self.find_all(other)
        if positions.min(initial=0) == MISSING:
            odd = other.key(positions.argmin())
        elif len(self) != len(other):
            odd = self.key(other.find_all(self).argmin())
        else:
            return positions
        raise InputError(
            f"{what} comes from a graph with other ids ({odd!r} is in only one of them); "
            "use .reindex(g, fill=...) to match them"
        )

    def find_rows(self, ids: pl.Series, labels: pl.Series | str | None) -> Vertices:
        """Give the position of each row's id, or `MISSING`. Labels tell the tables apart."""
        if labels is None and len(self.ids) > 1:
            raise InputError(
                f"the graph has several labels; say which the ids in {ids.name!r} have, "
                "with label= or a column label, src_label or dst_label"
            )
        positions, filled = np.full(len(ids), MISSING, np.int32), ~is_blank(ids).to_numpy()
        for label in labels.drop_nulls().unique() if isinstance(labels, pl.Series) else [labels]:
            tables = [0] if label is None else self.tables_with(str(label))
            tables = [t for t in tables if len(tables) == 1 or ":".join(self.labels[t]) == label]
            if not tables:
                raise NotFoundError(f"no single vertex table has the label {label!r}")
            rows = np.flatnonzero(
                filled & (labels == label).fill_null(False).to_numpy()
                if isinstance(labels, pl.Series)
                else filled
            )
            own, column = self.ids[tables[0]], ids if len(rows) == len(ids) else ids.gather(rows)
            if column.dtype == pl.String and not own.is_text and isinstance(labels, pl.Series):
                # A view of tables with ids of both types shows them all as text.
                column = column.cast(own.series.dtype)
            found = own.find_all(as_id_column(column, ids.name), strict=True)
            found[found != MISSING] += int(self.offsets[tables[0]])
            positions[rows] = found
        return positions
