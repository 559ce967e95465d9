"""Every scenario of the openCypher Technology Compatibility Kit, through a `Session`."""

import inspect
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from gherkin.parser import Parser
from gherkin.pickles.compiler import Compiler

import graphcore as gx
from tests.conformance.notation import canonical, read

KIT = Path(os.environ.get("GRAPHCORE_TEST_DATA", "")) / "tck"
SCENARIOS = 3897
# The scenarios that are known to fail, with reasons. One that starts to pass fails the test.
KNOWN_FAILURES = {}
TYPES = {"INTEGER": int, "FLOAT": float, "STRING": str, "BOOLEAN": bool, "NUMBER": float}
# The kit defines each side effect by a query.
OBSERVATIONS = {
    "nodes": "MATCH (n) RETURN id(n)",
    "relationships": "MATCH ()-[r]->() RETURN id(r)",
    "properties": """MATCH (n) UNWIND keys(n) AS k RETURN 0 AS a, id(n) AS b, k, n[k] AS c
        UNION ALL MATCH ()-[r]->() UNWIND keys(r) AS k RETURN 1 AS a, id(r) AS b, k, r[k] AS c""",
    "labels": "MATCH (n) UNWIND labels(n) AS label RETURN DISTINCT label",
}

pytestmark = pytest.mark.filterwarnings("ignore::graphcore.QueryWarning")


def scenarios():
    for path in sorted((KIT / "features").rglob("*.feature")):
        document, seen = Parser().parse(path.read_text("utf-8")), Counter()
        for scenario in Compiler().compile({**document, "uri": path.stem}):
            number = re.match(r"\[(\d+)\]", scenario["name"])[1]
            seen[number] += 1
            name = f"{path.stem}-{number}-{seen[number]}"
            marks = (
                [pytest.mark.xfail(reason=KNOWN_FAILURES[name])] if name in KNOWN_FAILURES else []
            )
            yield pytest.param(scenario["steps"], id=name, marks=marks)


ALL = list(scenarios())


def test_every_scenario_is_run(data):
    assert len({own.id for own in ALL}) == SCENARIOS
    assert KNOWN_FAILURES.keys() <= {own.id for own in ALL}


def procedure(signature, table):
    """Make a procedure that looks its arguments up in a table."""
    name, *lists = re.fullmatch(r"([\w.]+)\((.*)\) :: \((.*)\) ?:", signature).groups()
    inputs, outputs = (re.findall(r"(\w+) :: (\w+)", own) for own in lists)
    rows = [[read(cell) for cell in row] for row in table[1:]]

    def look_up(*arguments):
        return [tuple(row[len(inputs) :]) for row in rows if row[: len(inputs)] == list(arguments)]

    # Python has no parameter named "in", unless it is made this way.
    parameters = [inspect.Parameter(f"_{own}", 0, annotation=TYPES[kind]) for own, kind in inputs]
    for parameter in parameters:
        parameter._name = parameter.name[1:]
    look_up.__signature__ = inspect.Signature(parameters)
    return {name: gx.Procedure(look_up, [own for own, _ in outputs])}


class Scenario:
    def __init__(self):
        self.session, self.parameters, self.is_checked = gx.Session(), {}, False

    def observe(self):
        return {
            what: {canonical(list(row)) for row in self.session.run(text).rows()}
            for what, text in OBSERVATIONS.items()
        }

    def execute(self, text):
        before, self.result, self.error = self.observe(), None, None
        try:
            self.result = self.session.run(text, self.parameters)
        except gx.QueryError as error:
            self.error = error
        after = self.observe()
        counts = {f"+{what}": len(after[what] - before[what]) for what in before}
        counts |= {f"-{what}": len(before[what] - after[what]) for what in before}
        self.effects = {name: count for name, count in counts.items() if count}

    def check_rows(self, text, table):
        if self.error:
            raise self.error
        self.is_checked, (header, *rows) = True, table or [self.result.columns]
        assert self.result.columns == header
        sorts = "ignoring element order" in text
        found = [
            tuple(canonical(own, sorts_lists=sorts) for own in row) for row in self.result.rows()
        ]
        wanted = [tuple(canonical(read(cell), sorts_lists=sorts) for cell in row) for row in rows]
        assert found == wanted if "in order" in text else Counter(found) == Counter(wanted)
        assert (
            self.result.to_frame().height == self.result.to_frame(as_text=True).height == len(rows)
        )

    def check_error(self, kind, phase, detail):
        error, self.is_checked = self.error, True
        assert error is not None
        assert (error.kind, self.effects) == (kind, {}), error
        assert phase in (error.phase, "any time"), error
        assert detail in (error.detail, "*"), error

    def take(self, text, query, table):
        if text in ("an empty graph", "any graph"):
            pass
        elif found := re.fullmatch(r"the (\S+) graph", text):
            self.session.run((KIT / "graphs" / found[1] / f"{found[1]}.cypher").read_text())
        elif text == "having executed:":
            self.session.run(query)
        elif text == "parameters are:":
            self.parameters = {name: read(value) for name, value in table}
        elif text.startswith("there exists a procedure "):
            self.session.procedures |= procedure(text.partition("procedure ")[2], table)
        elif text in ("executing query:", "executing control query:"):
            self.execute(query)
        elif text.startswith("the result should be"):
            self.check_rows(text, table)
        elif text in ("no side effects", "the side effects should be:"):
            assert self.effects == {name: int(count) for name, count in table if int(count)}
        else:
            self.check_error(
                *re.fullmatch(r"an? (\w+) should be raised at (.+): (.+)", text).groups()
            )


@pytest.mark.parametrize("steps", ALL)
def test_scenario(steps):
    scenario = Scenario()
    for step in steps:
        argument = step.get("argument", {})
        table = [
            [cell["value"] for cell in row["cells"]]
            for row in argument.get("dataTable", {}).get("rows", ())
        ]
        scenario.take(step["text"].strip(), argument.get("docString", {}).get("content"), table)
    assert scenario.is_checked
