"""Reading a database's tables in one transaction: by columns through ADBC, or else by rows."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from graphcore.catalog.addresses import Address
from graphcore.catalog.sql.tables import Fetched, Tables, Wanted, spellings
from graphcore.errors import InputError, MissingFileError
from graphcore.extras import library
from graphcore.graph.tables import CONVERSION_ERRORS

_BATCH_ROWS = 1 << 16
_MOST_BATCH_ROWS = 1 << 30
# The driver's own conversion of a number among text keeps seven digits.
_AS_EXACT_TEXT = "CASE typeof({0}) WHEN 'real' THEN quote({0}) ELSE CAST({0} AS TEXT) END"
_MICROSECONDS = "(extract(epoch FROM {}) * 1000000)::bigint"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _select(columns: Sequence[str], table: str) -> str:
    # Under an alias, SQLite cannot take an unknown column for a string.
    listed = ", ".join(f"{own} AS c{i}" for i, own in enumerate(columns or ["1"]))
    return f"SELECT {listed} FROM {table} t"


def _named(frame: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    return (
        frame.rename(dict(zip(frame.columns, wanted, strict=True)))
        if wanted
        else pl.DataFrame(height=frame.height)
    )


def _column(values: Sequence[Any]) -> pl.Series:
    """Make a column of one type or, if its values have several, of their text."""
    if len(set(map(type, values)) - {type(None)}) <= 1:
        try:
            if (series := pl.Series(values)).dtype != pl.Object:
                return series
        except CONVERSION_ERRORS:
            pass
    return pl.Series([value if value is None else str(value) for value in values], dtype=pl.String)


def _by_rows(fetch: Callable[[int], Sequence[Sequence[Any]]], width: int) -> pl.DataFrame:
    batches = [
        [_column(own) for own in zip(*rows, strict=True)]
        for rows in iter(lambda: fetch(_BATCH_ROWS), [])
    ]
    columns = []
    for i in range(width):
        parts = [batch[i] for batch in batches] or [pl.Series()]
        if len({type(part.dtype) for part in parts} - {pl.Null}) > 1:
            parts = [part.cast(pl.String) for part in parts]
        columns.append(
            pl.concat([own.to_frame(f"c{i}") for own in parts], how="vertical_relaxed").to_series()
        )
    return pl.DataFrame(columns)


def _refuse_bytes(found: Any, table: str) -> None:
    for column in (column for column in found.columns if column.type == "string"):
        for row, cell in enumerate(column.cast("binary").to_pylist(), 1):
            if cell and cell.decode(errors="ignore").encode() != cell:
                raise InputError(f"the table {table}, row {row:,}: {cell!r:.60} is not UTF-8 text")


class _Sqlite(Tables):
    """A file has one schema, so any is taken for that. A column may hold values of any type."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def _fetch(self, columns: Sequence[str], table: str) -> pl.DataFrame:
        cursor, text = self._cursor, _select(columns, _quoted(table))
        if isinstance(cursor, sqlite3.Cursor):
            return _by_rows(cursor.execute(text).fetchmany, len(columns) or 1)
        # The driver takes a column's type from its first batch, and reserves room for all of one.
        ((count,),) = cursor.execute(f"SELECT count(*) FROM {_quoted(table)}").fetchall()
        batch = {"adbc.sqlite.query.batch_rows": str(min(count + 1, _MOST_BATCH_ROWS))}
        cursor.adbc_statement.set_options(**batch)
        found = cursor.execute(text).fetch_arrow_table()
        try:
            found.validate(full=True)
        except ValueError:
            # SQLite lets text hold any bytes, and the driver passes them on.
            _refuse_bytes(found, table)
        return pl.DataFrame(found)

    def read(self, schema: str | None, table: str, wanted: Wanted) -> Fetched:
        self._cursor.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0")
        names = spellings(wanted, [own[0] for own in self._cursor.description], table, str.casefold)
        texts = {
            name
            for name, own in wanted.items()
            if own and not (own.is_numeric() or own in (pl.Boolean, pl.Binary))
        }
        while True:
            columns = [
                (_AS_EXACT_TEXT if name in texts else "{}").format(f"t.{_quoted(own)}")
                for name, own in names.items()
            ]
            frame = _named(self._fetch(columns, table), wanted)
            # Integers among floats come as floats, which may have lost digits.
            large = (
                own.name for own in frame if own.dtype.is_float() and (own.abs() >= 2**53).any()
            )
            unexpected = {*large, *(own.name for own in frame if own.dtype == pl.String)} - texts
            if not unexpected:
                return Fetched(frame, frozenset(wanted))
            # Read the table again, with those columns as exact text.
            texts |= unexpected


@contextmanager
def sqlite_tables(path: Path) -> Iterator[Tables]:
    """Open a file to read."""
    if not path.is_file():
        raise MissingFileError(f"there is no file or folder {path}")
    uri = f"{path.absolute().as_uri()}?mode=ro"
    with ExitStack() as stack:
        if find_spec("adbc_driver_sqlite"):
            connection = stack.enter_context(library("adbc_driver_sqlite.dbapi").connect(uri))
            cursor = stack.enter_context(connection.cursor())
        else:
            cursor = stack.enter_context(closing(sqlite3.connect(uri, uri=True))).execute("BEGIN")
        yield _Sqlite(cursor)


class _Postgres(Tables):
    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def read(self, schema: str | None, table: str, wanted: Wanted) -> Fetched:
        # As in PostgreSQL itself, a name may stand for its lower-case form.
        exact, lower = (
            ".".join(_quoted(fold(own)) for own in (schema, table) if own)
            for fold in (str, str.lower)
        )
        self._cursor.execute(
            "SELECT to_regclass($1) IS NULL AND to_regclass($2) IS NOT NULL", (exact, lower)
        )
        whole = lower if self._cursor.fetchall()[0][0] else exact
        self._cursor.execute(f"SELECT * FROM {whole} LIMIT 0")
        fields = {own.name: own for own in self._cursor.fetch_arrow_table().schema}
        names = spellings(wanted, list(fields), table, str.lower)
        forms = {name: _postgres_form(fields[own]) for name, own in names.items()}
        columns = [forms[name].format(f"t.{_quoted(own)}") for name, own in names.items()]
        self._cursor.execute(_select(columns, whole))
        frame = _named(pl.DataFrame(self._cursor.fetch_arrow_table()), wanted)
        frame = frame.cast(
            {name: pl.Duration("us") for name in names if forms[name] == _MICROSECONDS}
        )
        return Fetched(frame, frozenset(name for name in names if forms[name].endswith("::text")))


def _postgres_form(field: Any) -> str:
    """Give the way to select a column. Arrow lacks types such as numeric, uuid and enum."""
    own = (field.metadata or {}).get(b"POSTGRESQL:type", b"")
    # The driver would give money as a count of cents.
    special = {
        b"money": "{}::numeric::text",
        b"interval": _MICROSECONDS,
        b"_numeric": "{}::float8[]",
    }
    if own in special or "extension<" not in str(field.type):
        return special.get(own, "{}")
    return "{}::text[]" if str(field.type).startswith("list") else "{}::text"


@contextmanager
def postgres_tables(address: Address) -> Iterator[Tables]:
    """Connect to PostgreSQL."""
    with (
        library("adbc_driver_postgresql.dbapi", "sql").connect(address.url) as connection,
        connection.cursor() as cursor,
    ):
        cursor.adbc_statement.set_sql_query(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        cursor.adbc_statement.execute_update()
        yield _Postgres(cursor)


class _Alchemy(Tables):
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def read(self, schema: str | None, table: str, wanted: Wanted) -> Fetched:
        sql = library("sqlalchemy")
        source = sql.table(table, schema=schema)
        with self._connection.execute(
            sql.select(sql.text("*")).select_from(source).where(sql.false())
        ) as empty:
            names = spellings(wanted, list(empty.keys()), table, str.casefold)
        columns = [sql.column(own).label(f"c{i}") for i, own in enumerate(names.values())] or [
            sql.literal_column("1")
        ]
        with self._connection.execute(sql.select(*columns).select_from(source)) as rows:
            return Fetched(
                _named(_by_rows(rows.fetchmany, len(columns)), wanted), frozenset(wanted)
            )


@contextmanager
def alchemy_tables(address: Address) -> Iterator[Tables]:
    """Connect to any database that SQLAlchemy has a driver for."""
    sql = library("sqlalchemy", "sql")
    with sql.create_engine(address.url, poolclass=sql.NullPool).connect() as connection:
        levels = connection.dialect.get_isolation_level_values(
            connection.connection.dbapi_connection
        )
        level = next(
            (own for own in ("SNAPSHOT", "REPEATABLE READ", "SERIALIZABLE") if own in levels), None
        )
        yield _Alchemy(
            connection.execution_options(
                stream_results=True, **{"isolation_level": level} if level else {}
            )
        )
