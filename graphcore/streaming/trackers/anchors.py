"""Sources and seeds, which may leave a live graph and come back."""

from collections.abc import Mapping
from typing import Any

from graphcore.errors import InputError
from graphcore.graph.ids import IdColumn, as_id_column
from graphcore.kernels.arrays import Vertices, distinct
from graphcore.kernels.hashing import MISSING
from graphcore.streaming.live_state import LiveState


class Anchors:
    """Some ids, all of which must exist if the graph is not empty when tracking begins."""

    def __init__(self, ids: Any, state: LiveState, what: str) -> None:
        index = state.order().index
        if isinstance(ids, Mapping):
            raise InputError(f"{what}s must be ids, not a dict")
        if state.num_vertices:
            index.locate_all(ids, what)
        self._ids = as_id_column([ids] if index.is_one_key(ids) else list(ids), what)
        self._what = what

    def present(self, state: LiveState) -> Vertices:
        """Give the numbers of those that exist now."""
        found = state.ids.find(self._ids, f"the {self._what}")
        found = found[found != MISSING]
        return distinct(found[state.exists[found]])

    def ids(self, state: LiveState) -> IdColumn:
        """Give those that exist now."""
        return state.ids.take(self.present(state))
