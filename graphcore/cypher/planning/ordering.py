"""The order in which a pattern is matched: a beam search for the least estimated work."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.showing import show_labels
from graphcore.cypher.planning import conditions as c
from graphcore.cypher.planning import moves as m
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.patterns import Edge, may_divide_by_zero
from graphcore.cypher.planning.statistics import Sampler, Statistics, guessed_share
from graphcore.cypher.storage.store import Store

# The beam holds this many plans, divided by the square of the number of nodes.
_BEAM = 400
# Costs, in units of listing one row.
_SCAN_COST, _CHECK_COST, _MERGE_COST, _SEARCH_COST, _PATH_COST = 0.3, 0.7, 0.15, 3, 1000
_USUAL_LIST = 10
# A scan also costs as much as this, whatever its size, which settles plans on tiny graphs.
_START_COST = 10


class Order(NamedTuple):
    """Part or all of a match: its steps, and the estimated rows after each for one row before."""

    steps: p.Steps
    estimates: tuple[float, ...]
    cost: float
    bound: frozenset[str]
    # The conditions that are not yet tested, by number.
    waiting: frozenset[int]

    @property
    def rows(self) -> float:
        """The estimated rows so far."""
        return self.estimates[-1] if self.estimates else 1.0

    def then(self, step: p.Step, growth: float, cost: float, *names: str) -> "Order":
        """Add a step that binds some names, costs so much a row, and multiplies the rows."""
        return Order(
            (*self.steps, step),
            (*self.estimates, self.rows * growth),
            self.cost + max(self.rows, 1) * cost,
            self.bound | set(names),
            self.waiting,
        )

    def without(self, tested: list[int]) -> "Order":
        """Note that some conditions hold."""
        return self._replace(waiting=self.waiting - set(tested))


def order_of(match: p.Match, store: Store, sample: Sampler) -> Order:
    """Give the order for a graph, which is chosen once."""
    if match not in store.plans:
        store.plans[match] = _Search(match, store, sample).best()
    order: Order = store.plans[match]
    return order


class _Search:
    """Extends orders a step at a time, and keeps the cheapest for each set of bound variables."""

    def __init__(self, match: p.Match, store: Store, sample: Sampler) -> None:
        pattern, self._store, self._demand = match.pattern, store, match.demand
        pattern = replace(
            pattern, edges=tuple(e._replace(link=store.directed(e.link)) for e in pattern.edges)
        )
        self._through = {}
        for edge in pattern.edges:
            self._through[edge.name], rest = c.pushed_through(edge, pattern)
            pattern = replace(pattern, conditions=rest)
        self._pattern, self._conditions, self._found = pattern, pattern.conditions, pattern.found
        self._statistics = statistics = Statistics(store, pattern, sample)
        self._reads = [c.free_variables(own) for own in self._conditions]
        # These wait for the whole pattern, and so for whatever guards them.
        self._last = {i for i, own in enumerate(self._conditions) if may_divide_by_zero(own)}
        self._rivals = {
            a.name: [b for b in pattern.edges if statistics.may_coincide(a, b)]
            for a in pattern.edges
        }
        read = self._demand.names.union(*self._reads)
        self._paths = {name: path for name, path in pattern.paths.items() if name in read}
        self._read = self._demand.read | s.variables(tuple(self._paths.values()))

    def best(self) -> Order:
        pattern = self._pattern
        start = Order((), (), 0, frozenset(), frozenset(range(len(self._conditions))))
        nodes = tuple(name for name in pattern.nodes if name in pattern.given)
        edges = tuple(edge for edge in pattern.edges if edge.name in pattern.given)
        if nodes or edges:
            start = start.then(m.Given(nodes, tuple(edge.name for edge in edges)), 1, 0, *nodes)
        for edge in edges:
            ends = m.Ends(edge, start.bound)
            start = self._apart(start.then(ends, 1, 1, edge.name, edge.source, edge.target), edge)
        # Orders compete only with those that have bound as many variables.
        by_progress: dict[int, dict[frozenset[str], Order]] = defaultdict(dict)
        orders, whole = [self._settled(start)], list[Order]()
        while True:
            for order in orders:
                following = [self._settled(own) for own in self._following(order)]
                whole += [] if following else [order]
                for own in following:
                    rivals = by_progress[len(own.bound)]
                    rivals[own.bound] = min(rivals.get(own.bound, own), own, key=_outlook)
            if not by_progress:
                return self._settled(min(whole, key=_outlook), is_whole=True)
            orders = sorted(by_progress.pop(min(by_progress)).values(), key=_outlook)
            del orders[max(1, _BEAM // len(pattern.nodes) ** 2) :]

    def _open(self, order: Order) -> list[Edge]:
        return [edge for edge in self._pattern.edges if edge.name not in order.bound]

    def _following(self, order: Order) -> Iterator[Order]:
        """Give each order that goes one step further."""
        edges = self._open(order)
        ways = [
            way
            for e in edges
            if not e.shortest
            for way in (e, e.reversed())
            if way.source in order.bound
        ]
        for way in ways:
            if way.target in order.bound and not way.lengths:
                yield self._connect(order, way)
                return
        for i, way in enumerate(ways):
            yield self._walk(order, way) if way.lengths else self._expand(order, way)
            for other in ways[:i]:
                if other.target == way.target and not (way.lengths or other.lengths):
                    yield self._intersect(order, other, way)
        unbound = [name for name in self._pattern.nodes if name not in order.bound]
        for name in unbound:
            yield from self._entries(order, name)
        for edge in edges:
            if edge.source in unbound and edge.target in unbound:
                yield from self._edge_scan(order, edge)
        if edges and not unbound and not ways:
            yield self._shortest(order, edges[0])

    def _ready(self, order: Order, bound: frozenset[str]) -> list[int]:
        ready = (
            i for i in sorted(order.waiting - self._last) if self._reads[i] & self._found <= bound
        )
        return sorted(ready, key=lambda i: c.has_subplan(self._conditions[i]))

    def _settled(self, order: Order, *, is_whole: bool = False) -> Order:
        """Test each condition, and build each path, whose variables are bound."""
        for name, path in self._paths.items():
            if name not in order.bound and s.variables(path) <= order.bound:
                order = order.then(p.Compute(name, path), 1, 1, name)
        for i in sorted(order.waiting) if is_whole else self._ready(order, order.bound):
            own = self._conditions[i]
            order = order.then(p.Filter(own), guessed_share((own,)), 2).without([i])
        return order

    def _candidates(
        self, order: Order, name: str, kinds: frozenset[int]
    ) -> tuple[Order, m.Candidates, float]:
        """Take the conditions on one node. Labels need no test if all of some kinds have them."""
        own = [i for i in self._ready(order, frozenset((name,))) if self._reads[i] == {name}]
        labels = [i for i in own if self._is_label(i, name)]
        node = m.Candidates(name, tuple(sorted(self._statistics.kinds[name])))
        share = self._statistics.share(
            node._replace(where=tuple(self._conditions[i] for i in own if i not in labels))
        )
        where = tuple(self._conditions[i] for i in own if not self._is_label(i, name, kinds))
        return order.without(own), node._replace(where=where), share

    def _is_label(self, i: int, name: str, kinds: frozenset[int] = frozenset()) -> bool:
        """Tell whether a condition tests a node's labels, and all of some kinds pass it."""
        condition = self._conditions[i]
        if not isinstance(condition, s.HasLabels) or condition.subject != s.Variable(name):
            return False
        return kinds <= set(self._store.nodes.kinds_with(condition.test))

    def _arrived(self, order: Order, name: str, kinds: frozenset[int]) -> Order:
        """Test a new node's own conditions."""
        order, node, share = self._candidates(order, name, kinds)
        return order.then(m.Check(node, ""), share, _CHECK_COST) if node.where else order

    def _edge_scan(self, order: Order, edge: Edge) -> Iterator[Order]:
        """Read relationships in their own order, where they have conditions or are all there is."""
        own = [
            i for i in self._ready(order, frozenset((edge.name,))) if self._reads[i] == {edge.name}
        ]
        if edge.lengths or edge.shortest or not (own or len(self._pattern.nodes) == 2):
            return
        statistics, types = self._statistics, edge.link.types
        where = tuple(self._conditions[i] for i in own)
        found = m.Candidates(
            edge.name, self._store.relationships.kinds_with(types), where, are_nodes=False
        )
        total = statistics.spreads[types].total
        scan = m.Scan(found, show_labels(types))
        order = order.without(own).then(
            scan, total * statistics.share(found), _START_COST + total * _SCAN_COST, edge.name
        )
        ways = 1 + (edge.link.direction == "both")
        order = order.then(
            m.Ends(edge, frozenset()), ways, ways * _SCAN_COST, edge.source, edge.target
        )
        order = self._apart(order, edge)
        for way in (edge.reversed(), edge):
            order = self._arrived(order, way.target, statistics.arrivals(way))
        yield order

    def _entries(self, order: Order, name: str) -> Iterator[Order]:
        """Give the ways to find a node without following an edge."""
        kinds = self._statistics.kinds[name]
        size, joins = self._statistics.size(kinds), []
        for i in self._ready(order, order.bound | {name}):
            for own, sign, value in c.sides(self._conditions[i]):
                if (
                    sign not in ("=", "IN")
                    or c.free_variables(own) != {name}
                    or name in s.variables(value)
                ):
                    continue
                if (by := c.naming_way(own, name)) and (by != "id" or self._store.has_id_index):
                    seek = m.Seek(m.Candidates(name, tuple(sorted(kinds))), by, value, sign == "IN")
                    found = _USUAL_LIST if seek.is_list else 1
                    yield self._arrived(
                        order.without([i]).then(seek, found, found, name), name, kinds
                    )
                    return
                if sign == "=" and c.free_variables(value):
                    joins.append((own, value))
        tests = [self._conditions[i] for i in order.waiting if self._is_label(i, name)]
        labels = "".join(show_labels(test.test) for test in tests if isinstance(test, s.HasLabels))
        order, node, share = self._candidates(order, name, kinds)
        order = order._replace(cost=order.cost + _START_COST + size * _SCAN_COST * len(node.where))
        if joins:
            yield order._replace(cost=order.cost + size * share).then(
                m.Join(node, labels, *joins[0]), 2, 2, name
            )
        else:
            yield order.then(m.Scan(node, labels), size * share, size * share * _SCAN_COST, name)

    def _is_read(self, order: Order, name: str) -> bool:
        """Tell whether anything after an order reads a variable."""
        return (
            name in self._read
            or any(name in self._reads[i] for i in order.waiting)
            or any(name in (edge.source, edge.target) for edge in self._open(order))
            or any(rival.name not in order.bound for rival in self._rivals.get(name, ()))
        )

    def _may_count(self, order: Order, *names: str) -> bool:
        order = order._replace(bound=order.bound | set(names))
        return self._demand.repeats != p.Repeats.LISTED and not any(
            self._is_read(order, name) for name in names
        )

    def _keeps(self, order: Order, edge: Edge) -> bool:
        """Tell whether a step must give the relationships that it follows."""
        return (
            bool(self._rivals[edge.name])
            or self._is_read(order, edge.name)
            or edge.name in self._demand.tested
        )

    def _taken(self, order: Order, edge: Edge) -> list[Edge]:
        """List the bound edges that could have matched the same relationship as this one."""
        return [rival for rival in self._rivals[edge.name] if rival.name in order.bound]

    def _apart(self, order: Order, edge: Edge, done: tuple[str, ...] = ()) -> Order:
        """Test that an edge differs from its bound rivals, unless its step has `done` so."""
        for rival in self._taken(order, edge):
            if rival.name not in done:
                order = order.then(p.Filter(c.apart(edge, rival)), 1, 0.2)
        return order

    def _expand(self, order: Order, edge: Edge) -> Order:
        degree, taken = self._statistics.degree(edge), self._taken(order, edge)
        order, target, share = self._candidates(order, edge.target, self._statistics.arrivals(edge))
        rivals = tuple(rival.name for rival in taken if not rival.lengths)
        counts = len(rivals) == len(taken) and self._may_count(order, edge.name, edge.target)
        move = m.Expand(
            edge,
            target,
            rivals,
            keeps_edge=self._keeps(order, edge),
            counts=counts,
            demand=self._demand,
        )
        growth = degree * share * self._statistics.share_arriving(edge)
        cost = 1 + (degree * _MERGE_COST * bool(target.where) if counts else degree)
        order = order.then(move, min(growth, 1) if counts else growth, cost, edge.name, edge.target)
        return self._apart(order, edge, rivals)

    def _chance(self, edge: Edge) -> float:
        """Estimate the matches of an edge between two given nodes."""
        return self._statistics.degree(edge) / self._statistics.size(
            self._statistics.arrivals(edge)
        )

    def _connect(self, order: Order, edge: Edge) -> Order:
        counts = not self._rivals[edge.name] and self._may_count(order, edge.name)
        move = m.Connect(
            edge, keeps_edge=self._keeps(order, edge), counts=counts, demand=self._demand
        )
        return self._apart(order.then(move, self._chance(edge), _SEARCH_COST, edge.name), edge)

    def _intersect(self, order: Order, edge: Edge, other: Edge) -> Order:
        statistics, names = self._statistics, (edge.name, other.name, edge.target)
        kinds = statistics.arrivals(edge) & statistics.arrivals(other)
        rest, target, _ = self._candidates(order, edge.target, kinds)
        is_free = not (target.where or self._rivals[edge.name] or self._rivals[other.name])
        keeps = self._keeps(order, edge) or self._keeps(order, other)
        move = m.Intersect(
            edge,
            other,
            keeps_edge=keeps,
            counts=is_free and self._may_count(rest, *names),
            demand=self._demand,
        )
        cost = _SEARCH_COST + (statistics.degree(edge) + statistics.degree(other)) * _MERGE_COST
        order = order.then(move, statistics.degree(edge) * self._chance(other), cost, *names)
        return self._arrived(
            self._apart(self._apart(order, edge), other, (edge.name,)), edge.target, kinds
        )

    def _walk(self, order: Order, edge: Edge) -> Order:
        has_target, through = edge.target in order.bound, self._through[edge.name]
        degree, keeps = self._statistics.degree(edge), self._keeps(order, edge)
        least, most = edge.lengths or (1, 1)
        caps = c.length_caps(edge, self._pattern)
        rivals = tuple(rival.name for rival in self._taken(order, edge) if rival.lengths)
        move: m.Walk = m.Trails(edge, through, has_target, caps, rivals, keeps_edge=keeps)
        if self._demand.repeats == p.Repeats.IGNORED and not keeps and least <= 1:
            after = order._replace(bound=order.bound | {edge.name})
            read = self._demand.names.union(*(self._reads[i] for i in order.waiting))
            is_alone = (
                not has_target and not self._demand.is_by_row and read <= self._found - order.bound
            )
            is_alone = is_alone and not any(self._is_read(after, name) for name in order.bound)
            from_any = is_alone and most is None and (least == 0 or edge.link.direction != "both")
            move = m.Reach(edge, through, has_target, caps, from_any)
            degree = min(degree, self._statistics.spreads[edge.link.types].total)
        if has_target:
            cost = min(degree, _PATH_COST) if isinstance(move, m.Reach) else degree
            return self._apart(
                order.then(move, min(self._chance(edge), degree), cost, edge.name), edge
            )
        order = order.then(
            move, degree * self._statistics.share_arriving(edge), 2 * degree, edge.name, edge.target
        )
        return self._arrived(self._apart(order, edge), edge.target, self._statistics.arrivals(edge))

    def _shortest(self, order: Order, edge: Edge) -> Order:
        # Rows with one source follow each other if that was bound first, and can share a search.
        first = next(
            (step for step in order.steps if isinstance(step, m.Scan | m.Seek | m.Given)), None
        )
        if (
            edge.target in getattr(first, "nodes", ())
            or edge.target == getattr(first, "node", ("",))[0]
        ):
            edge = edge.reversed()
        caps, through = c.length_caps(edge, self._pattern), self._through[edge.name]
        found = order._replace(steps=(), estimates=(), bound=order.bound | {edge.name})
        tested = self._settled(self._apart(found, edge), is_whole=not self._open(found))
        tests = tested.steps if any(isinstance(step, p.Filter) for step in tested.steps) else ()
        order = order.then(m.Shortest(edge, through, True, caps, tests), 1, _PATH_COST, edge.name)
        return order._replace(waiting=tested.waiting)


def _outlook(order: Order) -> float:
    """Give the work so far, and that of reading each row once more."""
    return order.cost + order.rows
