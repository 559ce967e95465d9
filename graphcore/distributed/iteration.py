"""Rounds of tasks whose graph does not grow with their number.

Dask recovers a lost result from the tasks that made it, so it remembers them all. At intervals a
run therefore starts again from an anchor that has no such past: a checkpoint or, without one, the
state as scattered data. If an anchor is lost, the rounds since are run again from a spare.

Dask copies what a task reads to that task's worker, and later keeps only one copy, on any worker.
So the anchor can end up anywhere, and it has two spares on different workers, which no task reads.
"""

import uuid
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from graphcore.distributed.checkpoints import Checkpoints
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.sites import Layout
from graphcore.distributed.tasks import (
    Each,
    LostError,
    Mail,
    Plan,
    Sent,
    distributed,
    naming_losses,
)
from graphcore.kernels.arrays import Flags

Result = TypeVar("Result")

ANCHOR_ROUNDS = 32
# Where the driver has nothing to say to a round, so many are submitted before they are needed.
_AHEAD = 4
_RETRIES = 5


class Turn(NamedTuple):
    """What a stage is told: the round's number, the driver's words, and the last summaries."""

    number: int
    given: Mapping[str, Any]
    summaries: list[Any] | None


class Stage(NamedTuple):
    """``function(job, place, memory, mail, turn)`` gives a `Sent`, at every part or every shard.

    `peers` marks to whom each site may write, and None means to anyone. Unless it `remembers`, a
    stage neither reads nor carries the memory, so its results hold only their mail.
    """

    function: Callable[..., Sent]
    places: Each
    peers: Flags | None
    remembers: bool = True

    @property
    def stays_home(self) -> bool:
        """Whether each site writes only to itself, so that one task can also run the next stage."""
        return self.peers is not None and np.count_nonzero(self.peers) == self.peers.trace()


class Iteration:
    """Runs some stages again and again, from the `Sent` in `first` as if the last stage made them.

    Only the last stage's summaries go to the driver, and to that stage in the next round. Beside
    the graph and `first`, a checkpoint must agree on `identity`. `whole` is as in `Plan.route`.
    """

    def __init__(
        self,
        graph: PartitionedGraph,
        layout: Layout,
        job: Any,
        stages: list[Stage],
        first: Each,
        identity: Callable[[], Any],
        limit: int | None = None,
        *,
        whole: bool = False,
    ) -> None:
        self._whole = whole
        self._sites, self._stages, self._limit = graph.sites, stages, limit
        graph.sites.find_workers()
        self._job, self._outputs, self._lacks_spare = graph.sites.share(job), first, False
        self.done, self.resumed_with = 0, None
        self._checkpoints, self._every = None, graph.saving.every if graph.saving else ANCHOR_ROUNDS
        if graph.saving is not None:
            self._checkpoints = Checkpoints(
                self._sites, graph.saving.folder, layout, first, identity()
            )
            if (found := self._checkpoints.load()) is not None:
                self.done, self._outputs, self.resumed_with = found
        self._anchor, self._spares, self._anchored_at = self._outputs, list[Each](), self.done
        self._since: list[Mapping[str, Any]] = []
        self._queue: deque[tuple[Each, Any]] = deque()
        self._total = self._summarise()
        self.summaries: list[Any] = self._sites.gather([self._total])[0]

    def _summarise(self) -> Any:
        plan = Plan(self._sites)
        return plan.submit([plan.summaries(self._outputs)])[0][0]

    def advance(self, given: Mapping[str, Any] | None = None) -> list[Any]:
        """Run one round, and give each site's summary. With a `limit`, nothing may be `given`."""
        self._surviving(lambda: self._advance(given or {}))
        return self.summaries

    def _advance(self, given: Mapping[str, Any]) -> None:
        if self._lacks_spare:
            self._sites.find_workers()
        can_spare = self._lacks_spare and self._sites.num_workers > 1
        if can_spare or self.done - self._anchored_at >= self._every:
            self._queue.clear()
            self._set_anchor(given)
        upcoming = self.done + len(self._queue)
        if self._limit is None:
            self._submit([given])
        elif len(self._queue) <= 1:
            end = min(self._limit, self._anchored_at + self._every, upcoming + _AHEAD)
            self._submit([given] * (end - upcoming))
        self.summaries = self._sites.gather([self._queue[0][1]])[0]
        (self._outputs, self._total), self.done = self._queue.popleft(), self.done + 1
        self._since.append(given)

    def _submit(self, rounds: list[Mapping[str, Any]]) -> None:
        """Queue a round for each of the driver's words. Stages that stay home share a task."""
        plan, wanted = Plan(self._sites), list[list[Any]]()
        outputs, total = self._queue[-1] if self._queue else (self._outputs, self._total)
        last, whole = self._stages[-1], self._whole
        mail = plan.route(outputs, last.peers, whole=whole) if rounds else None
        for i, given in enumerate(rounds):
            summaries = plan.summaries_in_place(outputs) if whole else total
            memory, group, number = outputs, list[Stage](), self.done + len(self._queue) + i
            for stage in self._stages:
                group.append(stage)
                if stage is not last and stage.stays_home:
                    continue
                turn = (number, given, summaries if stage is last else None)
                before = memory if any(own.remembers for own in group) else None
                functions, places = [own.function for own in group], [own.places for own in group]
                inputs = (self._job, self._sites.numbers, before, mail)
                outputs = plan.each(_run_stages, functions, *inputs, *turn, *places)
                memory, group = memory if before is None else outputs, []
                if stage is not last or i + 1 < len(rounds):
                    mail = plan.route(outputs, stage.peers, whole=whole)
            total = plan.summaries(outputs, whole=whole)
            wanted += [outputs, [total]]
        futures = plan.submit(*wanted) if wanted else []
        self._queue += zip(futures[::2], (own[0] for own in futures[1::2]), strict=True)

    def _set_anchor(self, given: Mapping[str, Any]) -> None:
        if self._checkpoints is not None:
            self._anchor = self._checkpoints.save(self.done, self._outputs, given)
        else:
            self._spares, self._anchor = self._detached_twice(), self._detached(0)
        self._outputs = self._anchor
        self._anchored_at, self._since, self._total = self.done, [], self._summarise()
        self._lacks_spare = self._checkpoints is None and self._sites.num_workers == 1

    def _detached_twice(self) -> list[Each]:
        """Dask may run a task on another worker than it was meant for, so check where both are."""
        for _ in range(_RETRIES):
            self._sites.find_workers()
            near, far = self._detached(0), self._detached(1)
            holders = self._sites.client.who_has([*near, *far])
            pairs = zip(near, far, strict=True)
            if self._sites.num_workers == 1 or all(
                holders[a.key] != holders[b.key] for a, b in pairs
            ):
                break
        return [near, far]

    def _detached(self, shift: int) -> Each:
        """Copy each site's state, without its past, to the worker `shift` places on."""
        plan, client = Plan(self._sites), self._sites.client
        names = [f"graphcore-{uuid.uuid4().hex}" for _ in self._outputs]
        pairs = enumerate(zip(self._outputs, names, strict=True))
        try:
            self._sites.gather(
                plan.submit([plan.at(site + shift, _publish, *own) for site, own in pairs])[0]
            )
            return Each(client.get_dataset(name) for name in names)
        finally:
            for name in set(names) & set(client.list_datasets()):
                client.unpublish_dataset(name)

    def _surviving(self, action: Callable[[], Result]) -> Result:
        for attempt in range(_RETRIES):
            try:
                with naming_losses():
                    if attempt:
                        self._replay()
                    return action()
            except LostError:
                if attempt + 1 == _RETRIES or self._sites.client.status != "running":
                    raise
        raise AssertionError

    def _replay(self) -> None:
        """Come back to this round from what is left of the anchor."""
        self._sites.client.wait_for_workers(1)
        self._sites.find_workers()
        self._queue.clear()
        self._lacks_spare = self._checkpoints is None
        self._outputs = Each(
            min(copies, key=lambda own: own.status in ("lost", "cancelled"))
            for copies in zip(self._anchor, *self._spares, strict=True)
        )
        done, self.done, self._total = self.done, self._anchored_at, self._summarise()
        try:
            self._submit(self._since)
            self._outputs, self._total = (
                self._queue[-1] if self._queue else (self._outputs, self._total)
            )
        finally:
            self.done = done
            self._queue.clear()

    def read(self, reader: Callable[[Each], Result]) -> Result:
        """Give what a function makes of the sites' last `Sent`. It must wait for its tasks."""
        return self._surviving(lambda: reader(self._outputs))

    def finish(self, reader: Callable[[Each], Result]) -> Result:
        """Do as `read` does, and end the run."""
        self._queue.clear()
        result = self.read(reader)
        if self._checkpoints is not None:
            self._checkpoints.remove()
        return result


def _run_stages(
    functions: list[Callable[..., Sent]],
    job: Any,
    site: int,
    before: Sent | None,
    mail: Mail,
    number: int,
    given: Mapping[str, Any],
    summaries: list[Any] | None,
    *places: Any,
) -> Sent:
    # Dask resolves only references that are arguments themselves, so the `Turn` comes in parts.
    memory, turn = before.memory if before else {}, Turn(number, given, summaries)
    for function, place in zip(functions, places, strict=True):
        sent = function(job, place, memory, mail, turn)
        memory, mail = memory | sent.memory, {site: sent.mail[site]} if site in sent.mail else {}
    return Sent(memory, sent.mail, sent.summary)


def _publish(sent: Sent, name: str) -> None:
    """Hand the state to the scheduler as plain data, which stays on this worker."""
    client = distributed.get_client()
    (future,) = client.scatter([sent], hash=False)
    client.publish_dataset(future, name=name, override=True)
