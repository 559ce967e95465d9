"""Values that all vertices contribute to in one superstep, and read in the next."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphcore.errors import InputError, InputTypeError
from graphcore.programs.merges import Merge, check_merge, empty_value, merge_values
from graphcore.programs.shapes import plain


@dataclass(frozen=True)
class Aggregator:
    """A global value of a `pregel` program.

    Parameters
    ----------
    merge : str, tuple or function
        How contributions combine, as in `aggregate_messages`.
    initial : optional
        The value before any contribution. By default the identity of a named merge: 0, infinity,
        minus infinity, False or True. Give an integer to keep a minimum or maximum exact.
    persistent : bool
        Keep adding up over all supersteps, instead of starting afresh in each.

    Examples
    --------
    >>> def count(v, messages):
    ...     v.aggregate("calls", 1)
    >>> calls = {"calls": gx.Aggregator("sum", persistent=True)}
    >>> g = gx.Graph.from_edges([1], [2])
    >>> gx.pregel(g, count, initial=0, aggregators=calls, max_supersteps=3).info["aggregated"]
    {'calls': 6}
    """

    merge: Merge = "sum"
    initial: Any = None
    persistent: bool = False

    def after(self, value: Any, contributions: list[Any]) -> Any:
        """Give the value that follows a superstep."""
        start = value if self.persistent else self.initial
        return plain(
            functools.reduce(functools.partial(merge_values, self.merge), contributions, start)
        )


def check_aggregators(
    aggregators: Mapping[str, Aggregator | Merge] | None,
) -> dict[str, Aggregator]:
    """Give each aggregator in full, with its first value."""
    if not isinstance(aggregators, Mapping | None):
        raise InputTypeError("aggregators must be a dict, such as {'total': 'sum'}")
    checked = {}
    for name, given in (aggregators or {}).items():
        own = given if isinstance(given, Aggregator) else Aggregator(given)
        merge, initial = check_merge(own.merge), plain(own.initial)
        if initial is None:
            if not isinstance(merge, str):
                raise InputError(f"the aggregator {name!r} has its own merge, so it needs initial=")
            initial = empty_value(
                merge, {"sum": "int", "any": "bool", "all": "bool"}.get(merge, "float")
            )
        checked[name] = Aggregator(merge, initial, bool(own.persistent))
    return checked
