"""A catalog as a TOML file: a table for each namespace, with the arguments of its source."""

import inspect
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import graphcore.catalog
from graphcore.catalog.addresses import ADDRESS_SIGNS
from graphcore.catalog.ddl.parsing import SCRIPT_SIGNS
from graphcore.catalog.sources import Source
from graphcore.cypher.advice import nearest_or_all
from graphcore.errors import FileError, InputError

_SOURCES = {
    "memory": "MemorySource",
    "folder": "FolderSource",
    "sql": "SqlSource",
    "neo4j": "Neo4jSource",
}
# The settings that may be paths, and the signs by which a value is something else.
_PATHS = {
    ("folder", "path"): re.compile("://"),
    ("sql", "database"): ADDRESS_SIGNS,
    ("sql", "ddl"): SCRIPT_SIGNS,
}


def sources_in(file: str | os.PathLike[str]) -> dict[str, Source]:
    """Make the sources that a file describes. None is contacted until it is used."""
    try:
        tables = tomllib.loads(Path(file).read_text("utf-8-sig"))
    except OSError as error:
        raise FileError(f"cannot read {file}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file} is no TOML file in UTF-8: {error}") from None
    return {
        name: _source(table, f"{file}, [{name}]", Path(file).parent)
        for name, table in tables.items()
    }


def _source(table: Any, where: str, folder: Path) -> Source:
    kind = str(table.get("type")).lower() if isinstance(table, dict) else None
    if kind not in _SOURCES:
        raise InputError(
            f"{where}: each namespace is a table whose type is one of {', '.join(_SOURCES)}"
        )
    make = getattr(graphcore.catalog, _SOURCES[kind])
    known = {} if kind == "memory" else inspect.signature(make).parameters
    options = {key: value for key, value in table.items() if key != "type"}
    for key in options.keys() - known:
        raise InputError(f"{where}: there is no setting {key}{nearest_or_all(key, known)}")
    for key, parameter in known.items():
        if parameter.default is parameter.empty and key not in options:
            raise InputError(f"{where}: {key} is missing")
    for key, value in options.items():
        options[key] = _setting(value, where, folder, _PATHS.get((kind, key)))
    source: Source = make(**options)
    return source


def _setting(value: Any, where: str, folder: Path, no_path: re.Pattern[str] | None) -> Any:
    """Fill in ``${NAME}`` from the environment, and read a path from the file's own folder."""
    if isinstance(value, dict):
        return {key: _setting(inner, where, folder, no_path) for key, inner in value.items()}
    if not isinstance(value, str):
        return value

    def variable(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise InputError(f"{where}: the environment variable {found[1]} is not set")
        return os.environ[found[1]]

    value = re.sub(r"\$\{(\w+)\}", variable, value)
    if no_path is None or (no_path.search(value) and not os.path.lexists(folder / value)):
        return value
    return folder / Path(value).expanduser()
