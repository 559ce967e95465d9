"""Random programs, compiled and interpreted, against models made of lists and dicts."""

import functools
import operator
import random
import textwrap
from types import SimpleNamespace as Object

import numpy as np
import pytest
from hypothesis import settings

import graphcore as gx

# Each program takes a second to compile, so there are fewer of them than of other random cases.
SEEDS = range(min(settings().max_examples // 6, 60))
MERGES = {"sum": operator.add, "min": min, "max": max, "own": lambda a, b: a ^ b}


def expression(rng, terms, depth=2):
    if not depth or rng.random() < 0.2:
        return rng.choice([*terms, str(rng.randrange(5))])
    a, b, c = (expression(rng, terms, depth - 1) for _ in range(3))
    return rng.choice(
        [
            f"({a} + {b})",
            f"({a} * {b} % 11)",
            f"min({a}, {b})",
            f"({a} if {b} > {c} else {c})",
            f"abs({a} - {b})",
        ]
    )


def graphs(rng):
    """Small graphs, and a sparse one large enough for rounds in which few vertices are active."""
    for n, m in ((1, 0), (5, 12), (12, 30), (600, 700)):
        ids = rng.sample(range(-n, 2 * n), n)
        edges = [(rng.choice(ids), rng.choice(ids), rng.randrange(4)) for _ in range(m)]
        table = dict(zip(["src", "dst", "w"], np.array(edges, int).reshape(m, 3).T, strict=True))
        yield gx.Graph.from_tables(
            table, {"id": ids, "x": [rng.randrange(9) for _ in ids]}, directed=rng.random() < 0.6
        )


def arcs(g, direction="out"):
    for a, b, w in g.edges.rows():
        if direction != "in" or not g.directed:
            yield a, b, Object(w=w)
        if direction != "out" or not g.directed:
            yield b, a, Object(w=w)


def merge_of(rng):
    name = rng.choice(list(MERGES))
    return MERGES[name] if name == "own" else name, MERGES[name]


def sender(rng, extra=()):
    terms = [f"t.{end}.{name}" for end in ("src", "dst") for name in ("x", *extra)] + ["t.edge.w"]
    terms = rng.choice([terms, [term for term in terms if "src" in term]])
    body = expression(rng, terms)
    return eval(
        f"lambda t: {rng.choice([body, f'None if {expression(rng, terms)} % 3 == 0 else {body}'])}"
    )


def gathered(g, vertices, direction, to_dst, to_src, merge, sends=lambda a, b: True):
    totals = {}
    for a, b, edge in arcs(g, direction):
        for function, target in ((to_dst, b), (to_src, a)):
            message = (
                function
                and sends(a, b)
                and [function(Object(src=vertices[a], dst=vertices[b], edge=edge))]
            )
            if message and message[0] is not None:
                totals[target] = merge(totals[target], *message) if target in totals else message[0]
    return totals


@pytest.mark.parametrize("seed", SEEDS)
def test_aggregate_messages(seed):
    rng = random.Random(seed)
    functions = rng.choice([(sender(rng), None), (None, sender(rng)), (sender(rng), sender(rng))])
    merge, model_merge = merge_of(rng)
    for g in graphs(rng):
        expected = gathered(
            g, {v: Object(x=x) for v, x in g.vertices.rows()}, "out", *functions, model_merge
        )
        for compile in (True, False):
            result = gx.aggregate_messages(g, *functions, merge=merge, compile=compile)
            assert result.to_frame().rows() == [(v, expected.get(v)) for v in g.ids]


@pytest.mark.parametrize("seed", SEEDS)
def test_gather_sum_apply(seed):
    rng = random.Random(seed)
    gather, to_src = sender(rng, ["state"]), rng.choice([None, None, sender(rng, ["state"])])
    apply = eval(f"lambda s, m: {expression(rng, ['s', 'm', 'm'])} % 7")
    merge, model_merge = merge_of(rng)
    for g in [*graphs(rng), *graphs(rng)]:
        direction, rule = (
            rng.choice(["out", "in", "both"]),
            rng.choice(["changed", "received", "all"]),
        )
        trigger, first, default = (
            rng.choice(["src", "dst", "either", "both"]),
            *rng.choices([None, 2], [3, 1], k=2),
        )
        start = rng.choice([g.ids.tolist(), g.ids[:3].tolist()])
        vertices = {
            v: Object(x=x, state=x if first is None else apply(x, first))
            for v, x in g.vertices.rows()
        }
        active, fill = (
            set(start),
            0 if default is None and (merge, rule) == ("sum", "all") else default,
        )
        for _ in range(4):

            def sends(a, b, on=active, trigger=trigger):
                return {
                    "src": a in on,
                    "dst": b in on,
                    "either": a in on or b in on,
                    "both": a in on and b in on,
                }[trigger]

            totals, changed = (
                gathered(g, vertices, direction, gather, to_src, model_merge, sends),
                set(),
            )
            for v, own in vertices.items():
                if (message := totals.get(v, fill)) is not None:
                    own.state, old = apply(own.state, message), own.state
                    changed |= {v} if own.state != old else set()
            if not (going_on := set(totals) if rule == "received" else changed):
                break
            active = set(vertices) if rule == "all" else going_on
        options = {
            "direction": direction,
            "to_src": to_src,
            "active": rule,
            "start": start,
            "trigger": trigger,
        }
        options |= {"initial_message": first, "default": default, "max_iterations": 4}
        for compile in (True, False):
            result = gx.gather_sum_apply(
                g, g.vertices["x"], gather, merge, apply, compile=compile, **options
            )
            assert result.tolist() == [own.state for own in vertices.values()]


def vertex_program(rng):
    terms = ["v.state", "v.x", "total", "len(messages)", "v.superstep", "v.aggregated.a"]
    new = functools.partial(expression, rng, terms)
    actions = [
        f"for e in v.out_edges(): v.send(e.dst, {new()})",
        f"for e in v.out_edges(): v.send(e.dst, {new()} + e.w)",
        f"for e in v.in_edges(): v.send(e.src, e.w + {new()})",
        f"v.send_to_neighbors({new()})",
        f"v.send(v.params.hub, {new()})",
        f"v.send(v.id, {new()})",
        f"v.aggregate('a', {new()} % 3)",
    ]
    lines = ["total = 0", "for m in messages: total += m % 5", f"v.state = {new()} % 13"]
    for action in rng.sample(actions, 3):
        lines += [f"if {new()} % {rng.choice([1, 2, 40])} == 0:", f"    {action}"]
    lines += [f"if {new()} % 50 != 1: v.vote_to_halt()"]
    scope = {}
    exec("def compute(v, messages):\n" + textwrap.indent("\n".join(lines), "    "), scope)
    return scope["compute"]


def run_model(g, compute, merge, persistent, limit):
    vertices = {
        v: Object(id=v, x=x, state=x, params=Object(hub=int(g.ids[0])))
        for v, x in g.vertices.rows()
    }
    outward, inward = {v: [] for v in vertices}, {v: [] for v in vertices}
    for a, b, edge in arcs(g):
        outward[a].append(Object(dst=b, w=edge.w))
        inward[b].append(Object(src=a, w=edge.w))
    awake, inbox, total, step = set(vertices), {}, 0, 0
    while step < limit and (awake or inbox):
        outbox, added = {}, []
        awake |= inbox.keys()
        for v in [vertices[id] for id in awake]:
            v.superstep, v.aggregated = step, Object(a=total)
            v.out_edges, v.in_edges = outward[v.id].copy, inward[v.id].copy
            v.send = lambda target, m, outbox=outbox: outbox.setdefault(target, []).append(m)
            v.send_to_neighbors = lambda m, v=v: [v.send(e.dst, m) for e in v.out_edges()]
            v.aggregate = lambda _, value, added=added: added.append(value)
            v.vote_to_halt = functools.partial(awake.discard, v.id)
            messages = inbox.get(v.id, [])
            compute(v, [functools.reduce(merge, messages)] if merge and messages else messages)
        inbox, total, step = outbox, total * persistent + sum(added), step + 1
    return [v.state for v in vertices.values()], step, total


@pytest.mark.parametrize("seed", SEEDS)
def test_pregel(seed):
    rng = random.Random(seed)
    compute, (merge, model_merge) = vertex_program(rng), rng.choice([merge_of(rng), (None, None)])
    for g in graphs(rng):
        persistent = rng.random() < 0.5
        options = {"merge": merge, "params": {"hub": g.ids[0]}, "max_supersteps": 6}
        options["aggregators"] = {"a": gx.Aggregator("sum", persistent=persistent)}
        expected = run_model(g, compute, model_merge, persistent, 6)
        for compile in (True, False):
            result = gx.pregel(g, compute, g.vertices["x"], compile=compile, **options)
            assert (
                result.tolist(),
                result.info["supersteps"],
                result.info["aggregated"]["a"],
            ) == expected
