"""The data source that maps tables onto graphs."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from graphcore.catalog.addresses import ADDRESS_SIGNS, Address, guarded
from graphcore.catalog.ddl.parsing import SCRIPT_SIGNS
from graphcore.catalog.ddl.resolving import TableName, read_ddl
from graphcore.catalog.sources import Source
from graphcore.catalog.sql import databases, loading
from graphcore.catalog.sql.files import FolderTables
from graphcore.catalog.sql.tables import Fetched, Tables, Wanted
from graphcore.cypher.advice import nearest_or_all
from graphcore.errors import FileError, InputError
from graphcore.graph.graph import Graph
from graphcore.graph.schema import Schema
from graphcore.io.files import as_path

Place = str | os.PathLike[str]


def _address(place: Place) -> Address | Path:
    if isinstance(place, str) and place.lower().startswith("sqlite:///"):
        return Path(place[len("sqlite:///") :]).absolute()
    if isinstance(place, str) and ADDRESS_SIGNS.search(place) and not os.path.lexists(place):
        return Address(place)
    return as_path(place).absolute()


def _opened(place: Address | Path) -> AbstractContextManager[Tables]:
    if isinstance(place, Path):
        return (
            nullcontext(FolderTables(place)) if place.is_dir() else databases.sqlite_tables(place)
        )
    is_postgres = place.scheme in ("postgresql", "postgres")
    return (databases.postgres_tables if is_postgres else databases.alchemy_tables)(place)


def _script(ddl: Place) -> str:
    if isinstance(ddl, str) and SCRIPT_SIGNS.search(ddl) and not os.path.lexists(ddl):
        return ddl
    try:
        return as_path(ddl).read_text("utf-8-sig")
    except OSError as error:
        raise FileError(f"cannot read {ddl}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{ddl} is not UTF-8 text") from None


class SqlSource(Source):
    r"""Graphs that a script of Graph DDL maps onto tables and views. It is read-only.

    Each statement that names a graph reads its mapped columns afresh, in one snapshot.

    Parameters
    ----------
    database : str, path or dict
        A SQLite file, a folder of Parquet, ORC or CSV files, or a URL such as
        ``postgresql://user@host/name``. A dict has one for each source that the script names.
    ddl : str or path
        The script, or its file.

    Examples
    --------
    >>> _ = Path("towns.csv").write_text("name,people\nOslo,700000\n")
    >>> script = "CREATE GRAPH map (Town (name STRING), (Town) FROM towns)"
    >>> gx.catalog.SqlSource(".", script).load("map").vertices["name"].to_list()
    ['Oslo']
    """

    def __init__(self, database: Place | Mapping[str, Place], ddl: Place) -> None:
        places = database if isinstance(database, Mapping) else {"": database}
        self._places = {name: _address(own) for name, own in places.items()}
        self._graphs = read_ddl(_script(ddl)).graphs
        for graph in self._graphs.values():
            for table in graph.nodes + graph.relationships:
                self._split(table.name)

    def __repr__(self) -> str:
        return f"<SqlSource: {', '.join(map(str, self._places.values()))}>"

    def _split(self, name: TableName) -> tuple[str, str | None]:
        """Give a table's source and its schema."""
        if "" in self._places:
            return "", name[-2] if len(name) > 1 else None
        if len(name) == 1 or name[0] not in self._places:
            advice = nearest_or_all(name[0], self._places)
            raise InputError(
                f"the table {'.'.join(name)} must begin with the name of a source{advice}"
            )
        return name[0], name[1] if len(name) > 2 else None

    def names(self) -> list[str]:
        return list(self._graphs)

    def schema(self, name: str) -> Schema:
        return self._graphs[name].schema

    def load(self, name: str) -> Graph:
        opened: dict[str, Tables] = {}

        def fetch(source: str, *request: Any) -> Fetched:
            if source not in opened:
                opened[source] = stack.enter_context(_opened(self._places[source]))
            return opened[source].read(*request)

        def read(table: TableName, wanted: Wanted) -> Fetched:
            source, schema = self._split(table)
            return guarded(self._places[source], partial(fetch, source, schema, table[-1], wanted))

        with ExitStack() as stack:
            return loading.load(self._graphs[name], read)
