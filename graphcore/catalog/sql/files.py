"""A folder as a database: each Parquet, ORC or CSV file, or folder of parts, is a table."""

from pathlib import Path

import polars as pl

from graphcore.catalog.sql.tables import Fetched, Tables, Wanted, spellings
from graphcore.cypher.advice import nearest
from graphcore.errors import InputError, MissingFileError
from graphcore.graph.tables import append_rows, frame_of
from graphcore.io.files import format_suffix
from graphcore.io.frames import parsing
from graphcore.io.inputs import Input, find_inputs
from graphcore.io.named_table import read_cells

_SUFFIXES = (".parquet", ".pq", ".orc", ".csv", ".tsv")


class FolderTables(Tables):
    """A schema is a folder within, or else the folder itself."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _find(self, schema: str | None, table: str) -> Path:
        # Only what is listed can be found, so no name leads outside.
        folder = next(
            (entry for entry in self._folder.iterdir() if entry.name == schema and entry.is_dir()),
            self._folder,
        )
        entries = [
            own for own in folder.iterdir() if own.is_dir() or format_suffix(own) in _SUFFIXES
        ]
        stems = {
            entry: entry.name
            if entry.is_dir()
            else entry.name[: entry.name.lower().rindex(format_suffix(entry))]
            for entry in entries
        }
        found = [own for own, stem in stems.items() if table in (own.name, stem)]
        found = found or [own for own, stem in stems.items() if stem.casefold() == table.casefold()]
        if len(found) > 1:
            raise InputError(
                f"the table {table} could be {' or '.join(sorted(own.name for own in found))}; "
                "write one in backticks"
            )
        if not found:
            raise MissingFileError(
                f"{folder} has no Parquet, ORC or CSV table {table}{nearest(table, stems.values())}"
            )
        return found[0]

    def read(self, schema: str | None, table: str, wanted: Wanted) -> Fetched:
        inputs = find_inputs(self._find(schema, table))
        if len({own.suffix for own in inputs}) > 1:
            raise InputError(f"the parts of the table {table} are of several formats")
        if inputs[0].suffix not in (".csv", ".tsv"):
            return Fetched(
                append_rows(*(_columnar(own, own.name, wanted) for own in inputs))
                if len(inputs) > 1
                else _columnar(inputs[0], table, wanted)
            )
        cells = read_cells(inputs, list(wanted))
        names = spellings(wanted, cells.columns, table, str.casefold)
        return Fetched(
            frame_of([cells[own].alias(name) for name, own in names.items()], cells.height),
            frozenset(wanted),
        )


def _columnar(source: Input, table: str, wanted: Wanted) -> pl.DataFrame:
    import pyarrow as pa
    from pyarrow import orc

    with (
        source.for_library() as file,
        parsing(
            source, "ORC" if source.suffix == ".orc" else "Parquet", pa.ArrowException, OSError
        ),
    ):
        if source.suffix == ".orc":
            names = spellings(wanted, (opened := orc.ORCFile(file)).schema.names, table)
            return (
                pl.DataFrame(opened.read(list(names))).select(list(names))
                if names
                else pl.DataFrame(height=opened.nrows)
            )
        scan = pl.scan_parquet(file, glob=False)
        names = spellings(wanted, scan.collect_schema().names(), table)
        return (
            scan.select(pl.selectors.by_name(*names)).collect()
            if names
            else pl.DataFrame(height=scan.select(pl.len()).collect().item())
        )
