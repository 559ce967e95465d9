"""Dask tasks by site, and the mail between sites.

A site is one partition's number. Its tasks prefer one worker, so that its arrays stay put. No task
changes its inputs, so Dask may spill, move or repeat any of them.
"""

import contextlib
import uuid
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from graphcore.errors import GraphError, ProgramError, ServiceError
from graphcore.extras import library
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Flags
from graphcore.kernels.threads import on_this_thread

distributed = library("distributed", "distributed")

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer  # noqa: E402
from dask.sizeof import sizeof  # noqa: E402
from dask.task_spec import Task, TaskRef  # noqa: E402

# What a site sends, by receiver, or what it was sent, by sender.
Mail = Mapping[int, Any]
# What a site keeps from one stage to the next, by name.
Memory = dict[str, Any]


class Each(list[Any]):
    """A value, or a reference to one, for each site. A task gets the one of its own site."""


@dataclass(frozen=True)
class Sent:
    """What a site keeps, what it sends to each other site, and what it tells the driver."""

    memory: Memory
    mail: Mail
    summary: Mapping[str, Any] = field(default_factory=dict)


class LostError(ServiceError):
    """Data that no task can compute again was on a worker that is gone."""


sizeof.register(pl.DataFrame, lambda frame: int(frame.estimated_size()))
sizeof.register(pl.Series, lambda series: int(series.estimated_size()))
sizeof.register(Sent, lambda sent: sum(map(sizeof, [*sent.memory.values(), *sent.mail.values()])))


@distributed.protocol.dask_serialize.register(VertexValues)  # type: ignore[untyped-decorator]
def _leave_to_pickle(_: VertexValues) -> None:
    """Keep Dask from sending these as a bare array, which would lose their ids."""
    raise NotImplementedError


class Sites:
    """So many sites on a cluster."""

    def __init__(self, client: Any, count: int) -> None:
        self.client, self.count, self._workers = client, count, list[Any]()
        self.find_workers()

    def find_workers(self) -> None:
        """Share the sites among the workers that there are now. A newcomer fills a gap first."""
        alive = self.client.nthreads()
        new = sorted(alive.keys() - set(self._workers), reverse=True)
        filled = [own if own in alive else new.pop() if new else None for own in self._workers]
        self._workers = [*filter(None, filled), *new] or [None]

    @property
    def num_workers(self) -> int:
        """How many workers the sites are shared among."""
        return len(self._workers)

    def home(self, site: int) -> Any:
        """Give the address of a site's worker."""
        return self._workers[site % len(self._workers)]

    @property
    def numbers(self) -> Each:
        """Each site's own number."""
        return Each(range(self.count))

    def each(self, function: Callable[..., Any], *args: Any) -> Each:
        """Start a function at every site, and give its futures."""
        plan = Plan(self)
        return plan.submit(plan.each(function, *args))[0]

    def ask(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """Run a function at every site, and bring back what it gives."""
        return self.gather(self.each(function, *args))

    def once(self, function: Callable[..., Any], *args: Any) -> Any:
        """Run a function on one worker, and bring back what it gives."""
        plan = Plan(self)
        return self.gather(plan.submit([plan.at(0, function, *args)])[0])[0]

    def share(self, value: Any) -> Any:
        """Send a value to the cluster once, for many tasks."""
        plan = Plan(self)
        return plan.submit([plan.at(0, _itself, value)])[0][0]

    def gather(self, futures: list[Any]) -> list[Any]:
        """Bring results to the client."""
        with naming_losses():
            found: list[Any] = self.client.gather(list(futures))
        return found


@contextlib.contextmanager
def naming_losses() -> Iterator[None]:
    """Turn Dask's errors into ones that give the remedy."""
    try:
        yield
    except distributed.KilledWorker as error:
        raise ServiceError(
            "workers keep dying on one task, most likely for want of memory; pass more partitions="
        ) from error
    except (RuntimeError, ModuleNotFoundError) as error:
        if isinstance(error, GraphError) or not (
            "deserializ" in str(error) or isinstance(error, ImportError)
        ):
            raise
        raise ProgramError(
            "the cluster cannot load what was sent to it; install graphcore and your own modules "
            "on the scheduler and every worker, or send a module with client.upload_file"
        ) from error
    except CancelledError as error:
        raise LostError(
            "data was lost with a worker, or the cluster has closed; compute it again"
        ) from error


class Plan:
    """Tasks that go to the scheduler together."""

    def __init__(self, sites: Sites) -> None:
        self._sites, self._token = sites, uuid.uuid4().hex
        self._tasks: dict[Any, dict[Any, Any]] = defaultdict(dict)
        # Futures must outlive the plan, or their data is dropped before it is submitted.
        self._inputs: list[Any] = []
        self._bundles: dict[tuple[Any, ...], Any] = {}

    def at(self, site: int, function: Callable[..., Any], *args: Any) -> Any:
        """Add a task at a site, and refer to its result."""
        self._inputs.append(args)
        key = (f"{function.__name__.lstrip('_')}-{self._token}", len(self._inputs))
        self._tasks[self._sites.home(site)][key] = Task(key, _alone, function, *map(_plain, args))
        return TaskRef(key)

    def each(self, function: Callable[..., Any], *args: Any) -> Each:
        """Add a task at every site."""
        return Each(
            self.at(site, function, *(own[site] if isinstance(own, Each) else own for own in args))
            for site in range(self._sites.count)
        )

    def route(self, outputs: list[Any], peers: Flags | None = None, *, whole: bool = False) -> Each:
        """Give each site its mail by sender, from each site's `Sent`.

        `peers` marks who may write to whom. One task cuts out what one worker sends to another, so
        that only that travels. If the outputs are to go `whole`, that task is spared.
        """
        sites, inboxes = self._sites, Each()
        for site in range(sites.count):
            senders = range(sites.count) if peers is None else peers[:, site].nonzero()[0].tolist()
            bundles = (self._toward(outputs, own, site, whole, with_mail=True) for own in senders)
            inboxes.append(Task(None, _open, site, tuple(senders), *bundles))
        return inboxes

    def shuffle(self, outputs: list[Any], peers: Flags | None = None) -> Each:
        """Do as `route` does, with a task for each letter, so that none needs another's mail."""
        senders, inboxes = range(len(outputs)), Each()
        for site in range(self._sites.count):
            own = tuple(sender for sender in senders if peers is None or peers[sender, site])
            letters = (
                self.at(sender, _bundle, [site], [sender], outputs[sender]) for sender in own
            )
            inboxes.append(Task(None, _open, site, own, *letters))
        return inboxes

    def _toward(
        self, outputs: list[Any], sender: int, site: int, whole: bool, *, with_mail: bool
    ) -> Any:
        """Refer to what a site needs of one output: itself, or the bundle that it is in."""
        sites, step = self._sites, self._sites.num_workers
        if whole or sites.home(sender) == sites.home(site):
            self._inputs.append(outputs[sender])
            return _plain(outputs[sender])
        key = (outputs[0].key, sender % step, site % step)
        # A bundle with the mail has the summaries too.
        if (
            found := self._bundles.get((*key, True)) or self._bundles.get((*key, with_mail))
        ) is None:
            senders, receivers = (range(own % step, sites.count, step) for own in (sender, site))
            arguments = (
                receivers if with_mail else (),
                senders,
                *(outputs[own] for own in senders),
            )
            found = self._bundles[*key, with_mail] = self.at(sender, _bundle, *arguments)
        return found

    def summaries(self, outputs: list[Any], *, whole: bool = False) -> Any:
        """Add a task that lists the summaries of each site's `Sent`."""
        senders = range(len(outputs))
        return self.at(
            0,
            _summaries,
            *(self._toward(outputs, own, 0, whole, with_mail=False) for own in senders),
        )

    def summaries_in_place(self, outputs: list[Any]) -> Any:
        """Give the same as an argument, for a task that has the whole outputs anyway."""
        self._inputs.append(outputs)
        return Task(None, _summaries, *map(_plain, outputs))

    def submit(self, *wanted: list[Any]) -> list[Each]:
        """Start the tasks, and give futures for some. The others are dropped once they are used."""
        layers = {
            f"{self._token}-{worker}": MaterializedLayer(
                tasks, {"workers": [worker], "allow_other_workers": True} if worker else None
            )
            for worker, tasks in self._tasks.items()
        }
        graph = HighLevelGraph(layers, {name: set() for name in layers})
        keys = [[own.key for own in references] for references in wanted]
        with warnings.catch_warnings():
            # Data from the client stays in its task, so that it survives the loss of a worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return list(map(Each, self._sites.client.get(graph, keys, sync=False)))


def paired(first: Each, second: Each) -> Each:
    """Give each site's two values as one argument."""
    return Each(Task(None, _pair, *map(_plain, own)) for own in zip(first, second, strict=True))


def _pair(first: Any, second: Any) -> tuple[Any, Any]:
    return first, second


def _plain(argument: Any) -> Any:
    return TaskRef(argument.key) if isinstance(argument, distributed.Future) else argument


def _alone(function: Callable[..., Any], *args: Any) -> Any:
    """Leave the sharing of cores to Dask."""
    with on_this_thread():
        return function(*args)


def _bundle(receivers: Sequence[int], senders: Sequence[int], *outputs: Sent) -> dict[int, Sent]:
    return {
        sender: Sent(
            {}, {site: own.mail[site] for site in receivers if site in own.mail}, own.summary
        )
        for sender, own in zip(senders, outputs, strict=True)
    }


def _from(sender: int, bundle: Sent | dict[int, Sent]) -> Sent:
    return bundle if isinstance(bundle, Sent) else bundle[sender]


def _open(site: int, senders: tuple[int, ...], *bundles: Any) -> Mail:
    mails = (
        (sender, _from(sender, own).mail) for sender, own in zip(senders, bundles, strict=True)
    )
    return {sender: mail[site] for sender, mail in mails if site in mail}


def _summaries(*bundles: Any) -> list[Any]:
    return [_from(sender, own).summary for sender, own in enumerate(bundles)]


def _itself(value: Any) -> Any:
    return value


def is_dask_frame(value: Any) -> bool:
    """Tell a Dask dataframe, without importing its package."""
    return hasattr(value, "to_delayed") and hasattr(value, "columns")
