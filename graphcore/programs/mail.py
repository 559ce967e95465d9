"""The messages and requests of a superstep, and their delivery."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices
from graphcore.kernels.grouping import Grouping

# What a vertex can ask for, apart from sending along an edge.
SEND, ADD_VERTEX, REMOVE_VERTEX, ADD_EDGE, ADD_WEIGHTED_EDGE, REMOVE_EDGE = range(6)
# With fewer messages than this for each vertex, delivery touches only the receivers.
_SPARSE_MESSAGES = 1 / 32


class Requests(NamedTuple):
    """Requests in the order in which they were made. `sites` tell the line that made each."""

    kinds: Offsets
    sites: Offsets
    senders: Offsets
    first_ids: pl.Series
    second_ids: pl.Series
    messages: Array
    states: Array
    weights: Array


class Outbox(NamedTuple):
    """What a superstep produced.

    `merged`, if any, has a message for every vertex and marks those that are real.
    `contributions` has each aggregator's partial values, in a fixed order.
    """

    targets: Vertices
    messages: Array
    merged: tuple[Array, Flags] | None
    requests: Requests | None
    contributions: dict[str, list[Any]]

    @classmethod
    def of(cls, targets: Vertices, messages: Array) -> "Outbox":
        """Make one that holds nothing but some messages."""
        return cls(targets, messages, None, None, {})

    def listed(self) -> tuple[Vertices, Array]:
        """Give every message with its target."""
        if self.merged is None:
            return self.targets, self.messages
        totals, received = self.merged
        receivers = np.flatnonzero(received).astype(np.int32)
        targets = np.concatenate([self.targets, receivers])
        return targets, np.concatenate([self.messages, totals[receivers]])


class Inbox(NamedTuple):
    """Vertex `v` has the messages ``messages[starts[v]:ends[v]]``."""

    starts: Offsets
    ends: Offsets
    messages: Array


class PostOffice:
    """Sorts messages by target, keeping their order, and works out who is active next."""

    def __init__(self, num_vertices: int) -> None:
        self._starts, self._ends = np.zeros((2, num_vertices), np.int64)
        self._filled: Vertices = np.empty(0, np.int32)
        self._dense: tuple[Offsets, Offsets] | None = None

    def deliver(self, outbox: Outbox, active: Vertices, awake: Flags) -> tuple[Inbox, Vertices]:
        """Give the inbox and the next active vertices. Only `active` ones may be `awake`."""
        n = len(self._starts)
        if outbox.merged is not None and not len(outbox.targets):
            totals, received = outbox.merged
            if self._dense is None:
                self._dense = np.arange(n), np.empty(n, np.int64)
            starts, ends = self._dense
            inbox = Inbox(starts, np.add(starts, received, out=ends), totals)
            return inbox, _listed(awake | received, active)
        targets, messages = outbox.listed()
        if len(targets) + len(active) > _SPARSE_MESSAGES * n:
            grouping = Grouping(targets, n)
            if messages.shape[1] == 1 and messages.dtype != object:
                messages = grouping.arrange(messages[:, 0])[:, None]
            else:
                messages = messages.take(grouping.order(), axis=0)
            inbox = Inbox(grouping.indptr[:-1], grouping.indptr[1:], messages)
            return inbox, _listed(awake | (inbox.ends > inbox.starts), active)

        self._ends[self._filled] = self._starts[self._filled] = 0
        order = targets.argsort(kind="stable")
        targets = self._filled = targets[order]
        self._starts[targets] = targets.searchsorted(targets)
        self._ends[targets] = targets.searchsorted(targets, "right")
        following = np.concatenate([active[awake[active]], targets])
        following.sort()
        distinct = np.ones(len(following), bool)
        distinct[1:] = following[1:] != following[:-1]
        return Inbox(self._starts, self._ends, messages[order]), following[distinct]


def _listed(mask: Flags, before: Vertices) -> Vertices:
    unchanged = len(before) == len(mask) and mask.all()
    return before if unchanged else np.flatnonzero(mask).astype(np.int32)
