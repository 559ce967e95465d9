"""Two social networks as tables, and the questions to ask of them."""

import tomllib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

SCALES = {"small": 0.01, "usual": 1, "large": 10}


class Question(NamedTuple):
    cypher: str
    sql: str
    walks: str | None = None


QUESTIONS = {
    name: Question(**own)
    for name, own in tomllib.loads(Path(__file__).with_name("questions.toml").read_text()).items()
}


class Network(NamedTuple):
    """Every network has Person, City, Tag, KNOWS, LIVES_IN and LIKES. KNOWS has no loops."""

    name: str
    vertices: dict
    edges: dict
    parameters: dict


def _network(name, tables, random):
    person, city, tag, knows, lives_in, likes = tables
    ends = random.choice(knows["src"].to_numpy(), 2)
    return Network(
        name,
        {"Person": person, "City": city, "Tag": tag},
        {
            ("Person", "KNOWS", "Person"): knows,
            ("Person", "LIVES_IN", "City"): lives_in,
            ("Person", "LIKES", "Tag"): likes,
        },
        {
            "who": int(ends[0]),
            "other": int(ends[1]),
            "name": person["name"][int(random.integers(person.height))],
            "tag": tag.filter(id=likes["dst"].mode().min())["name"].item(),
        },
    )


def generated(size, seed):
    """Make circles of friends with some popular people: 1M vertices and 10M edges as usual."""
    random, scale = np.random.default_rng(seed), SCALES[size]
    people, cities, tags = (int(scale * count) for count in (950_000, 2_000, 48_000))
    ids = random.choice(50 * people, people, replace=False)

    def skewed(count, draws):
        return (count * random.random(draws) ** 2).astype(np.int64)

    def named(count, word):
        return pl.select(id=pl.int_range(count)).with_columns(name=pl.format(f"{word} {{}}", "id"))

    src = skewed(people, int(scale * 8_300_000))
    near = (src + random.integers(-60, 60, len(src))) % people
    dst = np.where(
        random.random(len(src)) < 0.5, near, random.permutation(people)[skewed(people, len(src))]
    )
    knows = pl.DataFrame({"src": ids[src], "dst": ids[dst]}).filter(pl.col("src") != pl.col("dst"))
    knows = knows.unique(maintain_order=True)
    person = pl.DataFrame(
        {"id": ids, "name": skewed(people // 20, people), "age": random.integers(16, 80, people)}
    )
    liking = int(scale * 1_000_000)
    tables = (
        person.with_columns(name=pl.format("person {}", "name")).sample(
            fraction=1, shuffle=True, seed=seed
        ),
        named(cities, "city"),
        named(tags, "tag"),
        knows.with_columns(since=random.integers(2000, 2027, knows.height)),
        pl.DataFrame({"src": ids, "dst": skewed(cities, people)}),
        pl.DataFrame({"src": random.choice(ids, liking), "dst": skewed(tags, liking)}).unique(
            maintain_order=True
        ),
    )
    return _network("social", tables, random)


def snb(folder, seed):
    """Read the people of LDBC's small social network."""

    def table(name, *columns):
        frame = pl.read_csv(next(folder.glob(f"*/{name}_0_0.csv")), separator="|")
        return frame.rename(dict(zip(frame.columns, columns, strict=False)))

    def year(name):
        return pl.from_epoch(name, "ms").dt.year().cast(pl.Int64)

    tables = (
        table("person").select("id", name="firstName", age=2027 - year("birthday")),
        table("place").select("id", "name"),
        table("tag").select("id", "name"),
        table("person_knows_person", "src", "dst", "since").with_columns(year("since")),
        table("person_isLocatedIn_place", "src", "dst"),
        table("person_hasInterest_tag", "src", "dst"),
    )
    return _network("snb", tables, np.random.default_rng(seed))
