"""Collects the measurements of one run, and prints them as ratios beside their targets."""

from collections import defaultdict
from statistics import geometric_mean

OURS, REPEAT, GAP = "graphcore", "graphcore, repeat call", "GAP"
ROW_TARGET = 2
# For the geometric mean over the inputs of (fastest peer's time / ours).
TARGETS = {
    "construction": 10,
    "pagerank": 4,
    "bfs": 4,
    "shortest_paths": 4,
    "components": 6,
    "label_propagation": 2,
    "leiden": 3,
}
GAP_MEAN_JOBS = ("pagerank", "bfs", "shortest_paths", "components")


class Ledger:
    def __init__(self):
        self.seconds = defaultdict(lambda: defaultdict(dict))
        self.notes = []
        self.ratios = defaultdict(dict)
        self.tables = defaultdict(lambda: defaultdict(dict))

    def record(self, job, graph, contender, seconds):
        times = self.seconds[job][graph]
        times[contender] = min(seconds, times.get(contender, seconds))

    def note(self, what, measured, target=""):
        self.notes.append((what, measured, target))

    def ratio(self, what, graph, value, target):
        self.ratios[what, target][graph] = value

    def cell(self, table, row, column, value):
        self.tables[table][row][column] = value

    def lines(self):
        for title, rows in self.tables.items():
            columns = list(dict.fromkeys(name for own in rows.values() for name in own))
            yield from (
                f"| {title} | {' | '.join(columns)} |",
                "|---" + "|--:" * len(columns) + "|",
            )
            for name, own in rows.items():
                cells = (f"{own[column]:,.0f}" if column in own else "" for column in columns)
                yield f"| {name} | {' | '.join(cells)} |"
            yield ""
        yield "| Job | Graph | First (s) | Repeat (s) | Best peer (s) | Ratio | GAP (s) | Ratio |"
        yield "|---|---|--:|--:|---|--:|--:|--:|"
        means, against_gap = [], []
        for job, graphs in self.seconds.items():
            ratios = []
            for graph, times in graphs.items():
                peers = {k: v for k, v in times.items() if k not in (OURS, REPEAT, GAP)}
                if OURS not in times:
                    continue
                ours, versus, gap = times[OURS], " | ", " | "
                if peers:
                    peer = min(peers, key=peers.get)
                    ratios.append(peers[peer] / ours)
                    missed = " (missed)" if ratios[-1] < ROW_TARGET else ""
                    versus = f"{peer} {peers[peer]:.3g} | {ratios[-1]:.1f}{missed}"
                if GAP in times:
                    gap = f"{times[GAP]:.3g} | {times[GAP] / ours:.1f}"
                    against_gap += [times[GAP] / ours] if job in GAP_MEAN_JOBS else []
                repeat = f"{times[REPEAT]:.3g}" if REPEAT in times else ""
                yield f"| {job} | {graph} | {ours:.3g} | {repeat} | {versus} | {gap} |"
            if ratios:
                target = f"at least {TARGETS.get(job, ROW_TARGET)}x"
                means.append((f"{job}, geometric mean", f"{geometric_mean(ratios):.1f}x", target))
        if against_gap:
            means.append(
                (
                    "against GAP, geometric mean",
                    f"{geometric_mean(against_gap):.2f}x",
                    "at least 1x",
                )
            )
        for (what, target), values in self.ratios.items():
            each = ", ".join(f"{graph} {value:.2f}" for graph, value in values.items())
            means.append((what, f"{each}; mean {geometric_mean(values.values()):.2f}", target))
        yield from ("", "| Measure | Result | Target |", "|---|---|---|")
        yield from (f"| {' | '.join(row)} |" for row in means + self.notes)


ledger = Ledger()
