"""Which stream the first argument of ``graphcore stream`` means."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

import graphcore as gx
from graphcore.cli.inputs import separator_of, split_names
from graphcore.cli.messages import announce_compiling
from graphcore.errors import InputError

if TYPE_CHECKING:
    from graphcore.streaming.stream import Stream

_WHOLE_FILE_OPTIONS = (
    "vertices",
    "id",
    "vertex_columns",
    "missing",
    "bipartite",
    "drop_empty",
    "member",
)
_TEXT_OPTIONS = ("header", "skip_rows", "comments", "decimal", "day_first", "encoding")


class Live(NamedTuple):
    """Where rows keep coming from, with the options that only such sources have."""

    address: str
    follow: bool | None
    schema: str | None
    kafka_config: Path | None

    @property
    def is_whole_file(self) -> bool:
        """Whether it is a file that can be read first, and sorted."""
        return not (
            self.address == "-"
            or "://" in self.address
            or self.follow
            or Path(self.address).is_dir()
        )


def open_stream(live: Live, reading: dict[str, Any]) -> "Stream":
    """Give a stream whose ends are ``src`` and ``dst``, unless it is JSON."""
    announce_compiling()
    gx.set_threads(reading["threads"])
    if given := [name for name in _WHOLE_FILE_OPTIONS if reading[name]]:
        raise InputError(f"--{given[0].replace('_', '-')} does not apply to a stream")
    format, options = _text_options(reading, live.schema)
    address, follow, sources = live.address, live.follow is not False, gx.streaming
    if address == "-":
        return sources.from_stdin(format, **options)
    if "://" not in address:
        reader = sources.from_directory if Path(address).is_dir() else sources.from_file
        return reader(address, format, follow=follow, **options)
    url = urlsplit(address)
    if url.scheme == "kafka" and url.netloc and (topic := url.path.strip("/")):
        config = _properties(live.kafka_config)
        return sources.from_kafka(
            url.netloc, topic, format, follow=follow, config=config, **options
        )
    host, _, port = url.netloc.rpartition(":")
    if url.scheme == "tcp" and port.isdecimal():
        return sources.from_socket(host.strip("[]"), int(port), format, **options)
    raise InputError(f"{address!r} is neither tcp://HOST:PORT nor kafka://HOST:PORT/TOPIC")


def _text_options(reading: dict[str, Any], schema: str | None) -> tuple[str, dict[str, Any]]:
    format = reading["format"] or "edges"
    types = dict(pair.rpartition(":")[::2] for pair in split_names(schema) or [])
    if format == "json":
        ends = [reading[end] or end for end in ("src", "dst")]
        return format, {
            "schema": types,
            "encoding": reading["encoding"],
            "day_first": reading["day_first"],
            "required": ends,
        }
    if format not in ("edges", "csv", "tsv"):
        raise InputError(f"--format for a stream is edges, csv, tsv or json, not {format!r}")
    options = {name: reading[name] for name in ("src", "dst", "id_type", *_TEXT_OPTIONS)}
    separator = separator_of(reading["separator"] or ("tab" if format == "tsv" else None))
    marks = {"separator": separator, "quote": reading["quote"] or None}
    return "edges", options | marks | {"schema": types, "columns": split_names(reading["columns"])}


def _properties(path: Path | None) -> dict[str, str]:
    """Read lines of ``name=value``. Passwords are safer there than among a command's arguments."""
    lines = [] if path is None else map(str.strip, path.read_text().splitlines())
    pairs = (line.partition("=") for line in lines if line and not line.startswith("#"))
    return {name.strip(): value.strip() for name, _, value in pairs}
