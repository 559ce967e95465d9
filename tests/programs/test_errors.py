"""Each error is short, and shows the user's line."""

import numpy as np
import pytest

import graphcore as gx

TABLE = np.arange(3)


def check(caught, message, line):
    text = str(caught.value)
    assert message in text
    assert line in text.splitlines()[-1]
    assert __file__ in text
    assert len(text.splitlines()) == 3


def divide(a, b):
    return a // b


def refuse(t):
    if t.edge.weight > 4:
        raise ValueError("too heavy")
    return 1


def refuse_with_value(t):
    if t.edge.weight > 4:
        raise ValueError("too heavy:", t.edge.weight)
    return 1


@pytest.mark.parametrize(
    ("function", "message", "line"),
    [
        (lambda t: t.src.agee, "no vertex column 'agee'; did you mean 'age'?", "t.src.agee"),
        (lambda t: t.edge["cost"], "no edge column 'cost'; there are: weight, kind, day", "cost"),
        (lambda t: t.params.k, "no parameter 'k'", "t.params.k"),
        (lambda t: t.src.age + 1, "a column has a null", "t.src.age + 1"),
        (lambda t: t.src.job == 5, "cannot compile", "t.src.job == 5"),
        (lambda t: open(t.src.id), "cannot compile", "open("),  # noqa: PTH123, SIM115
        (lambda t: [1, 2], "must be a number", "[1, 2]"),
        (lambda t: np.random.default_rng().random(), "t.random", "np.random"),
        (lambda t: TABLE[t.dst.index], "IndexError", "TABLE["),
        (lambda t: divide(7, t.src.index), "ZeroDivisionError", "a // b"),
        (lambda t: np.ones(t.dst.index), "same length", "np.ones"),
        (lambda t: 2**-t.dst.index, "negative power", "2**-t"),
        (refuse, "ValueError: too heavy", "raise ValueError"),
        (refuse_with_value, "5.0", "raise ValueError"),
    ],
)
def test_message_functions(people, function, message, line):
    with pytest.raises(gx.ProgramError) as caught:
        gx.aggregate_messages(people, function)
    check(caught, message, line)
    assert gx.aggregate_messages(people, lambda t: 1).sum() == 4


def sends_to_nobody(v, messages):
    v.send("zed", 1)


def links_to_nobody(v, messages):
    v.add_edge(v.id, "zed")


def sets_a_column(v, messages):
    v.age = 5


def names_no_aggregator(v, messages):
    v.aggregate("totl", 1)


def reads_no_column(v, messages):
    for e in v.out_edges():
        v.send(e.dst, e.cost)


@pytest.mark.parametrize(
    ("function", "message", "line"),
    [
        (sends_to_nobody, "vertex 'ann' sent to 'zed', which is not a vertex", "v.send"),
        (links_to_nobody, "'zed', which is not a vertex", "v.add_edge"),
        (sets_a_column, "'age' cannot be set", "v.age = 5"),
        (names_no_aggregator, "did you mean 'total'?", "v.aggregate"),
        (reads_no_column, "no edge column 'cost'", "e.cost"),
    ],
)
def test_vertex_programs(people, compile, function, message, line):
    with pytest.raises(gx.ProgramError) as caught:
        gx.pregel(people, function, 0, aggregators={"total": "sum"}, compile=compile)
    check(caught, message, line)


def sends_two_kinds(v, messages):
    v.send(v.id, 1)
    v.send(v.id, "one")


def sends_to_a_number(v, messages):
    v.send(7, 1)


def reads_past_its_messages(v, messages):
    v.state = messages[0]


def sets_no_field(v, messages):
    v.state.b = 1


@pytest.mark.parametrize(
    ("function", "initial", "message", "line"),
    [
        (sends_two_kinds, 0, "the message is", "v.send"),
        (sends_to_a_number, 0, "ids of this graph are text", "v.send(7"),
        (reads_past_its_messages, 0, "no such message", "messages[0]"),
        (sets_no_field, {"a": 0}, "no field 'b'", "v.state.b"),
    ],
)
def test_what_only_compiling_checks(people, function, initial, message, line):
    with pytest.raises(gx.ProgramError) as caught:
        gx.pregel(people, function, initial)
    check(caught, message, line)


def test_the_interpreter_leaves_exceptions_for_the_debugger(people):
    with pytest.raises(ValueError, match="too heavy") as caught:
        gx.aggregate_messages(people, refuse, compile=False)
    assert caught.traceback[-1].name == "refuse"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: gx.aggregate_messages(g), "needs a function"),
        (lambda g: gx.aggregate_messages(g, "age"), "must be a function"),
        (lambda g: gx.aggregate_messages(g, lambda a, b: 1), "called with 1"),
        (lambda g: gx.aggregate_messages(g, lambda t: 1, merge="mean"), "merge must be one of"),
        (lambda g: gx.aggregate_messages(g, lambda t: t.src.id), "'sum' cannot merge"),
        (lambda g: gx.aggregate_messages(g, lambda t: (1, 2), merge=("sum",)), "1 rules"),
        (
            lambda g: gx.aggregate_messages(g, lambda t: t.params.k, params={"k": object()}),
            "must be a number",
        ),
        (lambda g: gx.pregel(g, lambda v, m: v.state + 1, 0), "set v.state instead"),
        (lambda g: gx.pregel(g, sets_no_field, [1, 2]), "4 vertices"),
        (lambda g: gx.pregel(g, sets_no_field, g.vertices["age"]), "no value for 'cy'"),
        (
            lambda g: gx.pregel(g, lambda v, m: None, 0, master=lambda m: m.params.update(k=1)),
            "not among",
        ),
    ],
)
def test_bad_arguments(people, call, message):
    with pytest.raises(gx.GraphError, match=message):
        call(people)
