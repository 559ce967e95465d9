"""What a graph's labels, types and degrees say about a pattern."""

from collections.abc import Callable

from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning.conditions import has_subplan, sides
from graphcore.cypher.planning.moves import Candidates, Conditions
from graphcore.cypher.planning.patterns import Edge, Pattern
from graphcore.cypher.storage.store import Store

# Gives the share of some candidates that pass their conditions, from a sample.
Sampler = Callable[[Candidates], float]

# The shares of rows that a comparison is taken to keep, where no sample tells.
_SHARES = {"=": 0.05, "IN": 0.2}
_USUAL_SHARE, _USUAL_LENGTH = 0.5, 6


def guessed_share(conditions: Conditions) -> float:
    """Guess the share of rows that pass some conditions."""
    share = 1.0
    for own in conditions:
        share *= next((_SHARES.get(sign, _USUAL_SHARE) for _, sign, _ in sides(own)), _USUAL_SHARE)
    return share


class Statistics:
    """The kinds of node that each variable could be, and estimates of how rows multiply."""

    def __init__(self, store: Store, pattern: Pattern, sample: Sampler) -> None:
        self._store, self._sample = store, sample
        self._shares: dict[Candidates, float] = {}
        self._sizes: dict[frozenset[int], int] = {}
        self.spreads = {edge.link.types: store.spread(edge.link.types) for edge in pattern.edges}
        self.kinds = dict.fromkeys(pattern.nodes, frozenset(range(len(store.nodes.kinds))))
        for own in pattern.conditions:
            match own:
                case s.HasLabels(s.Variable(name), test) if name in self.kinds:
                    self.kinds[name] &= set(store.nodes.kinds_with(test))
        for edge in pattern.edges:
            for way in (edge, edge.reversed()):
                self.kinds[way.target] &= self.arrivals(way)

    def arrivals(self, edge: Edge) -> frozenset[int]:
        """Give the kinds of node that an edge can lead to."""
        spread, direction = self.spreads[edge.link.types], edge.link.direction
        if edge.lengths and edge.lengths[0] == 0:
            return frozenset(range(len(self._store.nodes.kinds)))
        return {"out": spread.targets, "in": spread.sources}.get(
            direction, spread.sources | spread.targets
        )

    def size(self, kinds: frozenset[int]) -> int:
        """Count the nodes of some kinds, as at least one."""
        if kinds not in self._sizes:
            self._sizes[kinds] = max(1, self._store.nodes.size_of(sorted(kinds)))
        return self._sizes[kinds]

    def degree(self, edge: Edge) -> float:
        """Estimate the matches of an edge from one node."""
        total = self.spreads[edge.link.types].total * (1 + (edge.link.direction == "both"))
        degree = total / self.size(self.arrivals(edge.reversed()._replace(lengths=None)))
        least, most = edge.lengths or (1, 1)
        most = min(least + _USUAL_LENGTH if most is None else most, 2 * _USUAL_LENGTH)
        return float(sum(degree**length for length in range(min(least, most), most + 1)))

    def share_arriving(self, edge: Edge) -> float:
        """Estimate the share of an edge's far ends that have the labels of its target."""
        return self.size(self.kinds[edge.target]) / self.size(self.arrivals(edge))

    def share(self, node: Candidates) -> float:
        """Estimate the share of candidates that pass their conditions."""
        if node not in self._shares:
            cheap = tuple(condition for condition in node.where if not has_subplan(condition))
            # Without edges or joins there is no order to choose.
            sampled = (
                self._sample(node._replace(where=cheap))
                if cheap and len(self.kinds) > 1
                else guessed_share(cheap)
            )
            self._shares[node] = sampled * _USUAL_SHARE ** (len(node.where) - len(cheap))
        return self._shares[node]

    def may_coincide(self, a: Edge, b: Edge) -> bool:
        """Tell whether two edges of one clause could match the same relationship."""
        kinds_with = self._store.relationships.kinds_with
        if (
            a.name == b.name
            or a.clause != b.clause
            or not set(kinds_with(a.link.types)) & set(kinds_with(b.link.types))
        ):
            return False
        if a.lengths or b.lengths:
            return True
        has_loops = self.spreads[a.link.types].has_loops and self.spreads[b.link.types].has_loops
        # They would have the same ends, in one order or the other.
        ways = [
            own
            for own in (b, b.reversed())
            if {a.link.direction, own.link.direction} != {"in", "out"}
        ]
        return any(
            self.kinds[a.source] & self.kinds[way.source]
            and self.kinds[a.target] & self.kinds[way.target]
            and (has_loops or (a.target != way.source and a.source != way.target))
            for way in ways
        )
