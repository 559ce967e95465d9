"""Labels that stay with a group from batch to batch, and are never used again once it is gone."""

from typing import Any, ClassVar

import numpy as np
import polars as pl

from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.hashing import first_rows
from graphcore.kernels.numbering import number_by_appearance
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.trackers.base import Delta
from graphcore.streaming.trackers.incremental import Incremental

NO_LABEL = -1


class Partition(Incremental):
    """A tracked partition, whose `values` are stable labels.

    A label goes to the group that has most of its old members. Where several labels would go to
    one group, the one that brings most members wins, and then the oldest.
    """

    dtype, blank = np.int64, NO_LABEL
    lasting: ClassVar = {"labels": "values", "next label": "_next_label"}

    def start(self, state: LiveState, lock: Any) -> None:
        """Begin on a graph."""
        # The last batch's flows, in three rows: old labels, new labels and counts of vertices.
        self._next_label, self._flows = 0, np.zeros((3, 0), np.int64)
        super().start(state, lock)

    def before_removal(self, delta: Delta) -> None:
        """Forget the last batch's merges and splits, and the labels of the vertices that went."""
        self._flows = self._flows[:, :0]
        self.values[self._died] = NO_LABEL
        super().before_removal(delta)

    def adopt(self, result: Any) -> None:
        """Label the groups of a result on the snapshot."""
        self.relabel(self.state.order().vertices, np.asarray(result))

    def relabel(self, vertices: Vertices, groups: Array) -> None:
        """Label some groups, given all their members."""
        self.values[vertices] = self.match(
            self.values[vertices], groups, np.ones(len(groups), np.int64)
        )

    def match(self, labels: Offsets, groups: Array, counts: Offsets) -> Offsets:
        """Give the new label for each entry: so many members with an old label, now in a group."""
        (old, num_old), (new, num_new) = map(number_by_appearance, (labels, groups))
        flows, num_flows = number_by_appearance(old.astype(np.int64) * num_new + new)
        firsts = first_rows(flows, 0, num_flows)
        sizes = np.bincount(flows, counts).astype(np.int64)
        order = firsts[np.lexsort((labels[firsts], -sizes))]
        chosen = np.full(num_new, NO_LABEL)
        self._next_label = _hand_on(
            order, labels, old, new, np.zeros(num_old, bool), chosen, self._next_label
        )
        self._flows = np.array([labels[firsts], chosen[new[firsts]], sizes])
        return chosen[new]

    def wrap(self, values: Array) -> Any:
        """Give the groups numbers by first member, as the algorithm does."""
        numbers, count = number_by_appearance(values)
        result = super().wrap(numbers.astype(np.int64))
        result.info["count"] = count
        return result

    def labels(self) -> VertexValues:
        """Give each vertex's stable label, which `changes`, `merges` and `splits` also use.

        Examples
        --------
        >>> live = gx.DynamicGraph(gx.Graph.from_edges([1, 3, 4], [2, 4, 5]))
        >>> parts = live.track(gx.connected_components)
        >>> before, _ = parts.labels(), live.apply(remove_vertices=[1, 2])
        >>> bool(parts.labels().loc[3] == before.loc[3])
        True
        """
        with self._reading():
            self._raise_if_broken()
            order = self.moment.roster.order
            return VertexValues.on(order.index, self.values[order.vertices], self.name)

    def merges(self) -> pl.DataFrame:
        """Give the labels that the last batch merged away: ``label``, ``into``, ``size``.

        Examples
        --------
        >>> live = gx.DynamicGraph(gx.Graph.from_edges([1, 3, 4], [2, 4, 5]))
        >>> parts = live.track(gx.connected_components)
        >>> _ = live.apply(add=[(2, 3)])
        >>> parts.merges().rows()
        [(1, 0, 2)]
        """
        with self._reading():
            old, new, sizes = self._moves()
            ended = ~np.isin(old, self._flows[1])
            return pl.DataFrame(
                {"label": old[ended], "into": new[ended], "size": sizes[ended]}
            ).sort("label", "into")

    def splits(self) -> pl.DataFrame:
        """Give the labels that the last batch split off: ``label``, ``from``, ``size``.

        Examples
        --------
        >>> live = gx.DynamicGraph(gx.Graph.from_edges([1, 2], [2, 3]))
        >>> parts = live.track(gx.connected_components)
        >>> _ = live.apply(remove=[(2, 3)])
        >>> parts.splits().rows()
        [(1, 0, 1)]
        """
        with self._reading():
            old, new, sizes = self._moves()
            began = ~np.isin(new, self._flows[0])
            return pl.DataFrame(
                {"label": new[began], "from": old[began], "size": sizes[began]}
            ).sort("label", "from")

    def _moves(self) -> Array:
        self._raise_if_broken()
        old, new, _ = self._flows
        moves: Array = self._flows[:, (old != new) & (old != NO_LABEL)]
        return moves


@kernel
def _hand_on(
    order: Offsets,
    labels: Offsets,
    old: Vertices,
    new: Vertices,
    used: Flags,
    chosen: Offsets,
    next_label: int,
) -> int:
    for row in order:
        if labels[row] != NO_LABEL and not used[old[row]] and chosen[new[row]] == NO_LABEL:
            used[old[row]], chosen[new[row]] = True, labels[row]
    for row in order:
        if chosen[new[row]] == NO_LABEL:
            chosen[new[row]] = next_label
            next_label += 1
    return next_label
