"""Graph DDL onto SQLite, PostgreSQL and folders of files."""

import datetime as dt
import traceback
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from pyarrow import orc

import graphcore as gx
from graphcore.catalog import SqlSource
from graphcore.catalog.sql import loading
from tests.catalog.servers import PASSWORD, free_port

SHOP = """
CREATE ELEMENT TYPE Party (name STRING)
CREATE GRAPH TYPE shop (
  Buyer EXTENDS Party (email STRING, born DATE?, vip BOOLEAN) KEY by_mail (email),
  Item (price FLOAT),
  ORDERED (qty INTEGER), INVITED
)
CREATE GRAPH sales OF shop (
  (Buyer) FROM buyers (full_name AS name),
  (Item) FROM items,
  (Buyer)-[ORDERED]->(Item) FROM orders o (amount AS qty)
    START NODES (Buyer) FROM buyers b JOIN ON b.id = o.buyer
    END NODES (Item) FROM items i JOIN ON o.sku = i.sku AND i.size = o.size,
  (Buyer)-[INVITED]->(Buyer) FROM buyers r
    START NODES (Buyer) FROM buyers b JOIN ON b.id = r.invited_by
    END NODES (Buyer) FROM buyers b JOIN ON b.id = r.id
)
"""
TABLES = """
CREATE TABLE buyers (id int, full_name text, email text, born date, vip boolean, invited_by int);
CREATE TABLE items (sku text, size int, price numeric(6, 2), secret text);
CREATE TABLE orders (buyer bigint, sku text, size smallint, amount int);
INSERT INTO buyers VALUES (7, 'Ann', 'a@x', '1990-05-01', true, NULL),
(3, 'Bob', 'b@x', NULL, false, 7);
INSERT INTO items VALUES ('007', 1, 2.5, ''), ('7', 1, 4, ''), ('007', 2, 0.1, '');
INSERT INTO orders VALUES (3, '007', 2, 5), (7, '7', 1, 1);
"""
QUESTION = """MATCH (a:Party)-[:INVITED]-(), (a)-[r:ORDERED]->(i)
    RETURN a.id, a.name, a.born, a.vip, r.qty, i.price ORDER BY a.id"""
ANSWER = [(3, "Bob", None, False, 5, 0.1), (7, "Ann", dt.date(1990, 5, 1), True, 1, 4.0)]


def test_a_shop(database):
    database.run(TABLES)
    source = SqlSource(database.place, SHOP)
    assert gx.query(graph := source.load("sales"), QUESTION).rows() == ANSWER
    assert (graph.num_vertices, graph.num_edges) == (5, 3)
    assert graph.schema.relationships == source.schema("sales").relationships


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "INSERT INTO orders VALUES (99, '7', 1, 1)",
            r"orders, row 3 \(buyer=99.*buyers has no row whose id is its buyer",
        ),
        ("INSERT INTO orders VALUES (3, '7', 2, 1)", "orders, row 3 .*items has no row whose sku"),
        ("UPDATE orders SET amount = NULL WHERE buyer = 7", "orders, row 2 .*amount is null"),
        ("INSERT INTO buyers VALUES (7, 'C', 'c@x', NULL, true, NULL)", "buyers, row 3 .*same id"),
        (
            "INSERT INTO buyers VALUES (8, 'C', 'a@x', NULL, true, NULL)",
            "buyers, row 3 .*KEY of Buyer",
        ),
        ("INSERT INTO items VALUES (NULL, 1, 1, '')", "items, row 4 .*sku is null"),
        (
            "ALTER TABLE items RENAME price TO prise",
            "items has no column price; did you mean prise",
        ),
        ("DROP TABLE items", "items"),
        (
            "ALTER TABLE orders DROP amount; ALTER TABLE orders ADD amount text DEFAULT 'x'",
            "orders.*amount.*INTEGER",
        ),
        (
            "ALTER TABLE orders DROP amount; ALTER TABLE orders ADD amount float DEFAULT 1.5",
            "orders.*amount.*INTEGER",
        ),
    ],
)
def test_faults_name_their_table_and_row(database, change, message):
    database.run(TABLES + change)
    with pytest.raises(gx.GraphError, match=message):
        SqlSource(database.place, SHOP).load("sales")


def test_all_tables_are_of_one_moment(database, monkeypatch):
    database.run(TABLES)
    read = loading._Rows

    def read_and_change(name, fetched):
        database.run("INSERT INTO orders VALUES (99, '7', 1, 1)")
        return read(name, fetched)

    monkeypatch.setattr(loading, "_Rows", read_and_change)
    assert SqlSource(database.place, SHOP).load("sales").num_edges == 3


def test_only_mapped_columns_are_read_and_names_are_quoted(database):
    # Reading `bomb` overflows.
    database.run(
        """CREATE TABLE t (a bigint); INSERT INTO t VALUES (-9223372036854775808);
        CREATE VIEW "order"" ;--" AS SELECT a AS "from"" x", abs(a) AS bomb FROM t"""
    )
    script = 'CREATE GRAPH g (A (type INTEGER), (A) FROM `order" ;--` (`from" x` AS type))'
    assert SqlSource(database.place, script).load("g").vertices["type"].to_list() == [-(2**63)]


def test_types_that_a_driver_spells(database):
    database.run(
        """CREATE TABLE t (u uuid, d numeric(30, 2), z timestamptz, l timestamp, n text, e int);
        INSERT INTO t VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 12.25,
            '2020-01-01 01:00:00+01:00', '2020-01-01 01:00:00', '', NULL);
        CREATE TABLE nothing_here (x int)"""
    )
    script = """CREATE GRAPH g (A (u STRING, d BIGDECIMAL(30, 2), z DATETIME, l LOCALDATETIME, n
        STRING, e DATE?),
        B (x INTEGER), (A) FROM t, (B) FROM nothing_here)"""
    row = SqlSource(database.place, script).load("g").vertex_tables["A"].select(*"udzlne").row(0)
    moments = dt.datetime(2020, 1, 1, tzinfo=dt.UTC), dt.datetime(2020, 1, 1, 1)
    assert row == ("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", Decimal("12.25"), *moments, "", None)


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_types_that_only_postgres_has(database):
    database.run(
        "CREATE TABLE t AS SELECT 1.5::money m, interval '1 day' i, ARRAY[1] a, '7'::text s"
    )
    script = "CREATE GRAPH g (A (m FLOAT, i DURATION, a LIST(INTEGER)), (A) FROM public.T)"
    row = SqlSource(database.place, script).load("g").vertices.select(*"mia").row(0)
    assert row == (1.5, dt.timedelta(1), [1])
    with pytest.raises(gx.InputTypeError, match="s is STRING, not INTEGER"):
        SqlSource(database.place, "CREATE GRAPH g (A (s INTEGER), (A) FROM t)").load("g")


@pytest.mark.parametrize("database", ["sqlite", "sqlite by rows"], indirect=True)
def test_sqlite_columns_of_several_types_lose_nothing(database):
    database.run("CREATE TABLE t (late, mixed)")
    database.insert("t", [(None, 0.1 + 0.2)] * 70_000 + [("x", "2.5")])
    graph = SqlSource(
        database.place, "CREATE GRAPH g (A (late STRING?, mixed FLOAT), (A) FROM t)"
    ).load("g")
    assert graph.vertices.select("late", "mixed")[-2:].rows() == [(None, 0.1 + 0.2), ("x", 2.5)]


@pytest.mark.parametrize("database", ["sqlite", "sqlite by rows"], indirect=True)
@pytest.mark.parametrize(
    ("rows", "kind", "message"),
    [
        ("(CAST(x'4de46e' AS text))", "STRING", "UTF-8"),
        ("(9007199254740993), (0.5)", "NUMBER", "too long"),
    ],
)
def test_sqlite_values_that_would_be_spoilt(database, rows, kind, message):
    database.run(f"CREATE TABLE t (x); INSERT INTO t VALUES {rows}")
    with pytest.raises(gx.GraphError, match=message):
        SqlSource(database.place, f"CREATE GRAPH g (A (x {kind}), (A) FROM t)").load("g")


def test_keys_in_csv_keep_their_spelling(tmp_path):
    script = """CREATE GRAPH g (A, R, (A) FROM t, (A)-[R]->(A) FROM t r
        START NODES (A) FROM t a JOIN ON a.k = r.k END NODES (A) FROM t a JOIN ON a.k = r.boss)"""
    (tmp_path / "t.csv").write_text("k,boss\n7,\n8,7.0\n")
    assert SqlSource(tmp_path, script).load("g").edges.select("src", "dst").rows() == [(8, 7)]
    (tmp_path / "t.csv").write_text("k,boss\n7,\n8,007\n")
    with pytest.raises(gx.InputError, match="row 2"):
        SqlSource(tmp_path, script).load("g")


@pytest.mark.parametrize("database", ["postgres", "postgres by SQLAlchemy"], indirect=True)
def test_no_password_is_shown(database):
    start, place = database.place.partition(":")[0], database.place.rpartition("@")[2]
    for url in (
        f"{start}://tester:not-{PASSWORD}@{place}",
        f"{start}://tester:{PASSWORD}@127.0.0.1:{free_port()}/x",
        f"{start}://tester@{place}?password=s3cret&nonsense%zz",
        f"unheard{start}://tester:{PASSWORD}@{place}",
    ):
        source = SqlSource(url, SHOP)
        with pytest.raises(gx.ServiceError) as caught:
            source.load("sales")
        shown = f"{source!r} {vars(source)} {traceback.format_exception(caught.value)}"
        assert caught.value.__context__ is None
        assert "s3cret" not in shown
        assert "w0rd" not in shown


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("format", ["parquet", "orc", "csv", "messy csv"])
def test_a_folder_of_files(database, format, tmp_path):
    database.run(TABLES)
    (folder := tmp_path / "files" / "main").mkdir(parents=True)
    for name in ("buyers", "items", "orders"):
        table = pl.read_database(
            f"SELECT * FROM {name}", database.connection, infer_schema_length=None
        )
        if name == "buyers":
            table = table.with_columns(pl.col("born").str.to_date(), pl.col("vip").cast(pl.Boolean))
        if format == "orc":
            orc.write_table(table.to_arrow(), folder / f"{name}.orc")
        elif format == "messy csv":
            text = table.rename(str.upper).write_csv(
                separator=";", decimal_comma=True, date_format="%d.%m.%Y", line_terminator="\r\n"
            )
            (folder / f"{name.title()}.csv").write_bytes(
                f"\ufeffExport of {name}\r\n\r\n{text}\r\n".encode()
            )
        else:
            (folder / name).mkdir()
            for i, part in enumerate(table.iter_slices(1)):
                getattr(part, f"write_{format}")(folder / name / f"part-{i}.{format}")
    source = SqlSource({"lake": folder.parent}, f"SET SCHEMA lake.main; {SHOP}")
    assert gx.query(source.load("sales"), QUESTION).rows() == ANSWER
    with pytest.raises(gx.MissingFileError):
        SqlSource(folder, "CREATE GRAPH g (A, (A) FROM `../main/items`)").load("g")


SNB_VIEWS = """
CREATE VIEW company AS SELECT * FROM organisation WHERE type = 'company';
CREATE VIEW university AS SELECT * FROM organisation WHERE type = 'university';
CREATE VIEW company_islocatedin_place AS
    SELECT * FROM organisation_islocatedin_place WHERE src IN (SELECT id FROM company);
CREATE VIEW university_islocatedin_place AS
    SELECT * FROM organisation_islocatedin_place WHERE src IN (SELECT id FROM university);
"""
SNB_QUESTIONS = {
    "MATCH (m:Message)-[:HAS_CREATOR]->(p) RETURN p.id, count(*), sum(m.length)": """
        SELECT dst, count(*), sum(length) FROM (
            SELECT dst, length FROM post JOIN post_hascreator_person ON src = id UNION ALL
            SELECT dst, length FROM comment JOIN comment_hascreator_person ON src = id) m
            GROUP BY dst""",
    "MATCH (a)-[r:KNOWS]->(b)-[:KNOWS]->(c), (a)-[:KNOWS]->(c) "
    "RETURN a.firstName, r.since, c.id": """
        SELECT firstName, x.creationDate, y.dst FROM person JOIN person_knows_person x ON x.src = id
        JOIN person_knows_person y ON y.src = x.dst JOIN person_knows_person z ON z.src = id
        AND z.dst = y.dst""",
    """MATCH (p:Person) OPTIONAL MATCH (p)-[w:WORK_AT]->(c:Organisation)-[:IS_LOCATED_IN]->(l)
        RETURN p.id, c.name, w.workFrom, l.name""": """
        SELECT p.id, c.name, workFrom, l.name FROM person p LEFT
        JOIN person_workat_organisation w ON w.src = p.id
        LEFT JOIN company c ON c.id = w.dst LEFT JOIN organisation_islocatedin_place x
        ON x.src = c.id
        LEFT JOIN place l ON l.id = x.dst""",
    "MATCH (c:Comment)-[:REPLY_OF*]->(p:Post) RETURN c.id, p.id": """
        WITH RECURSIVE up(c, p) AS (SELECT src, dst FROM comment_replyof_post UNION ALL
            SELECT src, p FROM up JOIN comment_replyof_comment ON dst = c) SELECT * FROM up""",
    "MATCH (f:Forum) WHERE NOT (f)-[:CONTAINER_OF]->() RETURN f.title": """
        SELECT title FROM forum WHERE id NOT IN (SELECT src FROM forum_containerof_post)""",
}


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
def test_the_social_network_benchmark(database, data):
    for path in (data / "snb" / "interactive-test").glob("*/*_0_0.csv"):
        name, table = (
            path.name.removesuffix("_0_0.csv"),
            pl.read_csv(path, separator="|", quote_char=None, infer_schema_length=None),
        )
        names = ["src", "dst", *table.columns[2:]] if "_" in name else table.columns
        types = ["text" if own == pl.String else "bigint" for own in table.dtypes]
        database.run(f"CREATE TABLE {name} ({', '.join(map('{} {}'.format, names, types))})")
        database.insert(name, table.rows())
    database.run(SNB_VIEWS)
    session = gx.Session()
    session.register("ldbc", SqlSource(database.place, Path(__file__).with_name("snb.ddl")))
    graph = session.graph("ldbc.snb")
    assert (graph.num_vertices, graph.num_edges) == (34_735, 70_842)
    for cypher, sql in SNB_QUESTIONS.items():
        wanted = [
            tuple(int(v) if isinstance(v, Decimal) else v for v in row)
            for row in database.connection.execute(sql)
        ]
        assert wanted
        assert sorted(session.query(f"FROM ldbc.snb {cypher}").rows(), key=repr) == sorted(
            wanted, key=repr
        )
