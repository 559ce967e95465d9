"""The measurements of one run, as Markdown tables for each benchmark module."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import NamedTuple

OURS, REPEAT, GAP = "graphcore", "graphcore, repeat call", "GAP"
AGAINST_PEERS, AGAINST_GAP = "Best peer / ours", "GAP / ours"
# For the geometric mean over the inputs of (fastest peer's time / ours). Other jobs have 2.
MEAN_TARGETS = {
    "construction": 10,
    "pagerank": 4,
    "bfs": 4,
    "shortest_paths": 4,
    "components": 6,
    "leiden": 3,
}


class Target(NamedTuple):
    """Bounds on each figure, and the least geometric mean of a row."""

    least: float | None = None
    most: float | None = None
    mean: float | None = None

    def is_missed(self, value):
        return value < (self.least or 0) or value > (self.most or value)

    def __str__(self):
        bounds = zip(("≥", "≤", "mean ≥"), self, strict=True)
        return ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound)


NO_TARGET = Target()


@dataclass
class Cell:
    target: Target
    remark: str
    values: list = field(default_factory=list)

    @property
    def value(self):
        return geometric_mean(self.values) if len(self.values) > 1 else self.values[0]

    @property
    def is_lost(self):
        """A figure with a lower bound is another's time over ours, so below 1 we are slower."""
        is_slower = (self.target.least or self.target.mean) and self.value < 1
        return is_slower or self.target.is_missed(self.value)

    def __str__(self):
        return f"{figure(self.value, self.target.is_missed(self.value))} {self.remark}".strip()


def figure(value, is_missed=False):
    text = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"**{text}**" if is_missed else text


def mean_of(row):
    """Give the geometric mean of a row that has a target for it."""
    least = next(iter(row.values())).target.mean
    return least and Cell(Target(least), "", [cell.value for cell in row.values()])


class Section:
    def __init__(self):
        self.tables = defaultdict(lambda: defaultdict(dict))
        self._seconds = defaultdict(lambda: defaultdict(dict))

    def put(self, table, row, column, value, target=NO_TARGET, remark=""):
        """Enter a figure. Several in one cell stand for their geometric mean."""
        self.tables[table][row].setdefault(column, Cell(target, remark)).values.append(value)

    def race(self, job, graph, contender, seconds, least=2):
        """Enter one contender's time, and the ratios that it completes."""
        times = self._seconds[job][graph]
        times[contender] = min(seconds, times.get(contender, seconds))
        peers = {name: own for name, own in times.items() if name not in (OURS, REPEAT, GAP)}
        if OURS not in times:
            return
        if peers:
            best, target = min(peers, key=peers.get), Target(least, mean=MEAN_TARGETS.get(job, 2))
            self.tables[AGAINST_PEERS][job][graph] = Cell(target, best, [peers[best] / times[OURS]])
        if GAP in times:
            ratio = times[GAP] / times[OURS]
            self.tables[AGAINST_GAP][job][graph] = Cell(Target(mean=2), "", [ratio])
        if REPEAT in times:
            cell = Cell(NO_TARGET, f"/ {figure(1e3 * times[REPEAT])}", [1e3 * times[OURS]])
            self.tables["Our first / repeat call (ms)"][job][graph] = cell

    def markdown(self):
        titles = sorted(self.tables, key=lambda title: title != AGAINST_PEERS)
        return "\n\n".join("\n".join(_table(title, self.tables[title])) for title in titles)

    def losses(self):
        """List, for each table, what misses its target or is slower than a peer."""
        for title, rows in self.tables.items():
            lost = []
            for name, row in rows.items():
                cells = row | ({"mean": mean} if (mean := mean_of(row)) else {})
                if own := [f"{at} {figure(c.value)}" for at, c in cells.items() if c.is_lost]:
                    lost.append(f"{name} ({', '.join(own)})")
            if lost:
                yield f"- {title}: {'; '.join(lost)}."


def _table(title, rows):
    lines = {name: dict(row) for name, row in rows.items()}
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    for name, row in rows.items():
        if mean := mean_of(row):
            lines[name]["Mean"] = mean
        if targets := dict.fromkeys(filter(None, (str(cell.target) for cell in row.values()))):
            lines[name]["Target"] = "; ".join(targets)
    columns += [own for own in ("Mean", "Target") if any(own in row for row in lines.values())]
    yield f"| {title} | {' | '.join(columns)} |"
    yield "|---" + "|--:" * len(columns) + "|"
    for name, row in lines.items():
        yield f"| {name} | {' | '.join(str(row.get(column, '')) for column in columns)} |"


# By module name, without its prefix.
sections = defaultdict(Section)
