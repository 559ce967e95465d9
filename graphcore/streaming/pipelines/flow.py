"""The steps of one run, and how a batch passes through them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from graphcore.errors import InputError
from graphcore.streaming.pipelines.identity import Identity, describe
from graphcore.streaming.pipelines.steps import Batch, Node, Progress, Setting, Step
from graphcore.streaming.sources.base import Source


def ancestry(ends: Sequence[Node]) -> list[Node]:
    """List some nodes and all that feed them, each once and after its parents."""
    found: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in found:
            for parent in node.parents:
                visit(parent)
            found[node] = None

    for end in ends:
        visit(end)
    return list(found)


class Flow:
    """A batch goes all the way down one branch before its step gives the next.

    So a step's state is always that of the batch in hand, and only one window is held at a time.
    """

    def __init__(self, ends: Sequence[Node], progress: Progress, interval: int) -> None:
        self._nodes, self._ends = ancestry(ends), set(ends)
        self._children: dict[Node, list[tuple[Node, int]]] = {node: [] for node in self._nodes}
        self._counts = dict.fromkeys(self._nodes, 0)
        self.sources: dict[Node, Source] = {}
        self.steps: dict[Node, Step] = {}
        # Batches come once for so many of an irregular node's or, without one, of the clock's.
        cadences: dict[Node, tuple[Node | None, int]] = {}
        for node in self._nodes:
            if not node.parents:
                self.sources[node] = node.make(Setting(progress, interval))
                cadences[node] = (None, 1)
                continue
            (origin, multiple), *others = {cadences[parent] for parent in node.parents}
            if others:
                raise InputError(
                    f"{node.name} needs streams whose batches come together; give their windows "
                    f"one slide or, by event time, put the window after the {node.name}"
                )
            step = self.steps[node] = node.make(
                Setting(progress, 0 if origin else multiple * interval)
            )
            cadences[node] = (node, 1) if step.every is None else (origin, multiple * step.every)
            for side, parent in enumerate(node.parents):
                self._children[parent].append((node, side))
        for node, source in self.sources.items():
            times = {n.time for n in self._nodes if n.time and node in ancestry([n])}
            if len(times) == 1:
                source._order_by(times.pop())

    def identity(self) -> Identity:
        """Describe each node: what its state depends on, and its other arguments."""
        described = []
        for node in self._nodes:
            firm = {"its input": [self._nodes.index(parent) + 1 for parent in node.parents]}
            firm |= self.steps[node].firm if node.parents else {}
            soft = node.about if node.parents else {"the source": self.sources[node].name}
            texts = (
                {name: describe(value) for name, value in part.items()} for part in (firm, soft)
            )
            described.append({"name": node.name, **dict(zip(("firm", "soft"), texts, strict=True))})
        return described

    def emit(self, node: Node, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass a node's batches on, and give those that reach an end."""
        for unnumbered in batches:
            batch = Batch(unnumbered[0], self._counts[node], *unnumbered[2:])
            self._counts[node] += 1
            if node in self._ends:
                yield batch
            for child, side in self._children[node]:
                try:
                    yield from self.emit(child, self.steps[child].push(batch, side))
                except pl.exceptions.PolarsError as error:
                    reason = str(error).partition("\n")[0]
                    raise InputError(
                        f"{child.name} failed on batch {batch.id}: {reason}"
                    ) from error

    def finish(self) -> Iterator[Batch]:
        """Pass on all that the steps hold back."""
        for node, step in self.steps.items():
            yield from self.emit(node, step.finish())

    def save(self) -> dict[str, Any]:
        """Give the state of every step."""
        return {
            "counts": list(self._counts.values()),
            "steps": [s.save() for s in self.steps.values()],
        }

    def load(self, saved: dict[str, Any]) -> None:
        """Go on from a saved state."""
        self._counts = dict(zip(self._nodes, saved["counts"], strict=True))
        for step, state in zip(self.steps.values(), saved["steps"], strict=True):
            step.load(state)
