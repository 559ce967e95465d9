"""Questions about keys that are spread over the sites, where no site can hold them all.

Each site takes a range of the keys, hears of each of them once from every site, and answers.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from graphcore.distributed.sites import deal, together
from graphcore.distributed.tasks import Each, Mail, Plan, Sent, Sites
from graphcore.kernels.arrays import Offsets

_SAMPLES = 64


def dense_ranks(sites: Sites, keys: Each) -> tuple[Each, int]:
    """Give each key's place among the distinct keys of all sites, and their number."""
    return _by_range(sites, keys, None, _rank)


def least_by_key(sites: Sites, keys: Each, values: Each) -> Each:
    """Give for each key the least whole number that any site has beside it."""
    return _by_range(sites, keys, values, _least)[0]


def _by_range(
    sites: Sites, keys: Each, values: Each | None, answer: Callable[[pl.DataFrame], Offsets]
) -> tuple[Each, int]:
    plan = Plan(sites)
    grouped = plan.each(_group, keys, values)
    grouped, samples = plan.submit(grouped, plan.each(_sample, grouped))
    sample = together(sites.gather(samples))["key"].sort()
    splitters = sample.gather(
        np.arange(1, sites.count if len(sample) else 0) * len(sample) // sites.count
    )
    plan = Plan(sites)
    questions = plan.route(plan.each(_ask, grouped, splitters, sites.count))
    answers = plan.each(_answer, questions, answer, sites.count)
    found = plan.each(_hear, grouped, plan.route(answers), answer is _rank)
    found, totals = plan.submit(found, [plan.summaries(answers)])
    return found, sum(own["distinct"] for own in sites.gather(totals)[0])


def _rank(table: pl.DataFrame) -> Offsets:
    return (table["key"].rank("dense").cast(pl.Int64) - 1).to_numpy(writable=True)


def _least(table: pl.DataFrame) -> Offsets:
    return table.select(pl.min("value").over("key")).to_series().to_numpy()


def _group(keys: pl.Series | Offsets, values: Offsets | None) -> tuple[pl.DataFrame, Offsets]:
    """Give the distinct keys in order, and the row of each key among them."""
    table = pl.DataFrame({"key": keys} if values is None else {"key": keys, "value": values})
    distinct = table.unique() if values is None else table.group_by("key").min()
    return distinct.sort("key"), _rank(table)


def _sample(grouped: tuple[pl.DataFrame, Offsets]) -> pl.DataFrame:
    return grouped[0].gather_every(grouped[0].height // _SAMPLES + 1)


def _ask(grouped: tuple[pl.DataFrame, Offsets], splitters: pl.Series, count: int) -> Sent:
    table = grouped[0]
    if not table.height:
        return Sent({}, {})
    return Sent({}, deal(table, splitters.search_sorted(table["key"], "right").to_numpy(), count))


def _answer(mail: Mail, answer: Callable[[pl.DataFrame], Offsets], count: int) -> Sent:
    table, sizes = together(mail.values()), [len(mail.get(site, ())) for site in range(count)]
    found = answer(table) if mail else np.empty(0, np.int64)
    distinct = table["key"].n_unique() if mail else 0
    replies = np.split(found, np.cumsum(sizes)[:-1])
    return Sent(
        {}, {site: (own, distinct) for site, own in enumerate(replies)}, {"distinct": distinct}
    )


def _hear(grouped: tuple[pl.DataFrame, Offsets], mail: Mail, is_rank: bool) -> Offsets:
    replies, counts = zip(*mail.values(), strict=True)
    before = (np.cumsum(counts) - counts) * is_rank
    found: Offsets = np.concatenate([own + skip for own, skip in zip(replies, before, strict=True)])
    return found[grouped[1]]
