import csv
import datetime
import gzip
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.io import delimited


@pytest.fixture
def save(tmp_path):
    def write(content, name="edges.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(params=[None, 16], ids=["one block", "tiny blocks"])
def read(request, save, monkeypatch):
    if request.param:
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", request.param)
    return lambda content, **options: gx.read(save(content), **options)


@pytest.mark.parametrize(
    "text",
    [
        "src,dst,weight\n1,2,0.5\n2,3,4\n",
        "src,dst,weight\n1,2,0.5\n2,3,4",
        "src,dst,weight\r\n1,2,0.5\r\n2,3,4\r\n",
        "src,dst,weight\r1,2,0.5\r2,3,4\r",
        "\ufeffsrc,dst,weight\n1,2,0.5\n2,3,4\n",
        "SOURCE\tTARGET\tWEIGHT\n1\t2\t0.5\n2\t3\t4\n",
        "From;To;Weight\n1;2;0,5\n2;3;4\n",
        "sep=;\nFrom;To;Weight\n1;2;0,5\n2;3;4\n",
        "from|to|weight\n1|2|.5\n2|3|+4.\n",
        "  src   dst\tweight\n  1 \t 2  0.5 \n2 3 4e0\n",
        "src dst weight\n1 2 0,5\n2 3 4\n",
        "src , dst , weight\n 1 , 2 , 0.5\n2, 3, 4 \n",
        '"src","dst","weight"\n"1","2","0,5"\n"2", "3" ,"4"\n',
        "weight,target,source\n0.5,2,1\n4,3,2\n",
        "Source ID,Target ID,weight\n1,2,0.5\n2,3,4\n",
        "payer,payee,weight\n1,2,0.5\n2,3,4\n",
        "weight,payer,payee\n0.5,1,2\n4,2,3\n",
        "target,regulator,weight\n2,1,0.5\n3,2,4\n",
        "\n\nsrc,dst,weight\n\n1,2,0.5\n,,\n  \n2,3,4\n\n",
        "My network\nExported on Monday, at noon\n\nsrc,dst,weight\n1,2,0.5\n2,3,4\n",
        "My network,,\n,,\npayer,payee,weight\n1,2,0.5\n2,3,4\n",
        '# a "comment\n% another, too\nsrc,dst,weight\n1,2,0.5\n#9,9,9\n2,3,4\n',
        "# source target weight\n1 2 0.5\n2 3 4\n",
        "src,dst,weight,\n1,2,0.5,\n2,3,4,\n",
        "src,dst,weight\n1,2,0.5,\n2,3,4,\n",
        "src,dst,weight\n1,2,0.5\nsrc,dst,weight\n2,3,4\n",
    ],
)
def test_every_spelling_gives_the_same_graph(read, text):
    assert read(text).edges.to_dicts() == [
        {"src": 1, "dst": 2, "weight": 0.5},
        {"src": 2, "dst": 3, "weight": 4.0},
    ]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", []),
        ("# nothing\n", []),
        ("src,dst\n", []),
        ("7 3000000000\n", [(7, 3_000_000_000)]),
        ("-5 0\n0 -10\n", [(-5, 0), (0, -10)]),
        ("1 18446744073709551615\n", [(1, 2**64 - 1)]),
        ("-1 18446744073709551615\n", [("-1", str(2**64 - 1))]),
        ("007,7\n", [("007", "7")]),
        ("1,2\n+1,-0\n", [("1", "2"), ("+1", "-0")]),
        ("1,2\n1.0,2\n", [("1", "2"), ("1.0", "2")]),
        ("NA,null\nnull,NaN\n", [("NA", "null"), ("null", "NaN")]),
        ("p\tq\t1.5\n", [("p", "q", 1.5)]),
        ("\ufeffa,b\n", [("a", "b")]),
        ("a,b\nb,c\nc,a\n", [("a", "b"), ("b", "c"), ("c", "a")]),
        ("a,b\nc,d\n", [("a", "b"), ("c", "d")]),
        ("SFO,JFK\nOSL,BGO\n", [("SFO", "JFK"), ("OSL", "BGO")]),
        ("user1,item20\nuser2,item3\n", [("user1", "item20"), ("user2", "item3")]),
        ("sender,receiver\nann,bob\n", [("ann", "bob")]),
        ("person,friend\n1,2\n", [(1, 2)]),
        ("x,y\n1,2\n2,x\n", [("x", "y"), ("1", "2"), ("2", "x")]),
        ("C# Java\nJava Go\n", [("C#", "Java"), ("Java", "Go")]),
        ('"u";"v"\n"v";"w"\n', [("u", "v"), ("v", "w")]),
        ("New York,San Jose\nSan Jose,Oslo\n", [("New York", "San Jose"), ("San Jose", "Oslo")]),
        ("Lee, A;Ray, B\nRay, B;Fox, C\n", [("Lee, A", "Ray, B"), ("Ray, B", "Fox, C")]),
        ('"New York" Oslo\nOslo " a"\n', [("New York", "Oslo"), ("Oslo", " a")]),
        ("a b 0,5\nb c 1,5\n", [("a", "b", 0.5), ("b", "c", 1.5)]),
        ("1\t2\tx\n2\t3\t\n", [(1, 2, "x"), (2, 3, None)]),
        ("1\t2\n2 3\n", [(1, 2), (2, 3)]),
        ("Some title\n1 2\n2 3\n", [(1, 2), (2, 3)]),
        ("A title here\n1 2\n2 3\n", [(1, 2), (2, 3)]),
        (",source,target\n0,5,6\n1,6,7\n", [(5, 6, 0), (6, 7, 1)]),
        (",to,weight\n1,2,5\n2,3,6\n", [(1, 2, 5), (2, 3, 6)]),
        (",,weight\n1,2,5\n2,3,6\n", [(1, 2, 5), (2, 3, 6)]),
        ("% bip\n1 1\n", [("Left", 1, "Right", 1)]),
        ('src,dst,note\n1,2,"a\n# b, ""c"""\n', [(1, 2, 'a\n# b, "c"')]),
    ],
)
def test_ids_and_first_rows_are_understood(read, text, rows):
    assert read(text).edges.rows() == rows


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("person,friend\nann,bob\nbob,cy\n", {}, "line 1: .* header=True or header=False"),
        ("1,2\n\n3,\n", {}, "line 3: 'column_1' or 'column_2' is empty"),
        ("src,dst\n1,2\n# c\n\\N,3\n", {}, "line 4: .* drop_empty=True"),
        ("3,\n1,2\n2,3\n", {}, "line 1: .* is empty"),
        ("1 2 5\n2 3 6\n3 4\n", {}, "line 3: 2 cells where the table has 3"),
        ("1,2\n2,3\n3,4,5\n", {}, "line 3: 3 cells"),
        ("3\n1 2\n2 3\n", {}, "skip_rows="),
        ("1\n2\n", {}, "one column"),
        ('src,dst\na,b\nb,"c\n', {}, "line 3: a quotation mark"),
        ("1,2,3,4,5,6,7\n", {}, "src= and dst="),
        ("a,b\n1,2\n", {"src": "c"}, "no column 'c'"),
        ("1,2\n", {"src": 5}, "columns 0 to 1"),
        ("1,2,3\n", {"columns": ["a", "b"]}, "2 column names"),
        ("src,dst\n#ai,#ml\nann,#ai\n", {}, "comments=''"),
        ("src,dst\n#ai,ann\n", {}, "comments=''"),
        ("src;dst;weight\n1;2;1,234\n", {}, "decimal="),
        ("1,2.0\n2,3.0\n3,1.0\n", {}, "id_type='int'"),
        (",friend,year\n1,2,2020\n2,3,2021\n", {}, "ids or row numbers"),
        ("%%MatrixMarket matrix\n3 3 1\n1 2 1\n", {}, "Matrix Market"),
        ("1 2 {'weight': 3}\n", {}, "dict"),
        ("1,2\n", {"vertices": {"id": [5, 6]}}, "no endpoint .* is in the vertex list"),
        ("x,1\n", {"id_type": int}, "the id 'x'"),
        ("1,2\n", {"id_type": float}, "id_type"),
        ("1,2\n", {"separator": "::"}, "separator"),
        ("1,2\n", {"encoding": "nope"}, "nope"),
        ("1,2\n", {"format": "nope"}, "format"),
        (b"caf\xe9,b\n", {}, "encoding="),
        ("1,2\n".encode("utf-16"), {}, "encoding="),
        (b"1\0,\0002\0", {}, "encoding="),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, text, options, message):
    with pytest.raises(gx.GraphError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("person,friend\nann,bob\n", {"header": True}, [("ann", "bob")]),
        ("person,friend\nann,bob\n", {"src": "friend", "dst": "Person"}, [("bob", "ann")]),
        ("from,to\nann,bob\n", {"header": False}, [("from", "to"), ("ann", "bob")]),
        ("1,2\n3,\n\\N,4\n", {"drop_empty": True}, [(1, 2)]),
        ("3\n1 2\n", {"skip_rows": 1}, [(1, 2)]),
        ("x 1 2\n", {"src": 2, "dst": "column_2"}, [(2, 1, "x")]),
        ("#ai,#ml\n", {"comments": ""}, [("#ai", "#ml")]),
        ('1\t2\t"Al" Y\n', {"quote": None}, [(1, 2, '"Al" Y')]),
        ("src;dst;weight\n1;2;1,234\n", {"decimal": ","}, [(1, 2, 1.234)]),
        ("src;dst;weight\n1;2;1,234\n", {"decimal": "."}, [(1, 2, 1234)]),
        ("1,2\n", {"id_type": str}, [("1", "2")]),
        ("007,7.0\n", {"id_type": int}, [(7, 7)]),
        ("1.0e+00 2.5e+01\n", {"id_type": int}, [(1, 25)]),
        ("1:2\n", {"separator": ":"}, [(1, 2)]),
        ("1,x\n2,1\n", {"bipartite": ("A", "B")}, [("A", "1", "B", "x"), ("A", "2", "B", "1")]),
        (b"caf\xe9,b\n", {"encoding": "cp1252"}, [("café", "b")]),
        ("1,2\n".encode("utf-16"), {"encoding": "utf-16"}, [(1, 2)]),
    ],
)
def test_options_settle_it(read, text, options, rows):
    assert read(text, **options).edges.rows() == rows


def test_an_unnamed_column_is_no_weight_until_named(read):
    assert read("1 2 1700000000\n").edge_columns == ["column_3"]
    assert read("1 2 5\n", columns=["weight"]).edges.to_dicts() == [
        {"src": 1, "dst": 2, "weight": 5}
    ]
    assert read("1 2 5\n", weight="column_3").edge_columns == ["weight"]
    assert read("# i j weight\n1,2,5\n").edge_columns == ["weight"]
    assert read("5 1 2\n", columns=["weight", "to", "from"]).edges.rows() == [(2, 1, 5)]


def test_columns_get_a_type_only_if_every_cell_has_it(read):
    g = read(
        "src,dst,n,x,zip,ok,day,at,big,country,sum\n"
        '1,2,1,NA,01234,TRUE,2024-01-02,2024-01-02 03:04:05,123456789012345678901,NA,"1,234.5"\n'
        "1,2,\\N,1e3,90210,false,,2024-01-02 03:04:06,1,NO,2\n"
    )
    day, at = datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3, 4, 5)
    assert g.edges.row(0)[2:] == (
        1,
        None,
        "01234",
        True,
        day,
        at,
        "123456789012345678901",
        "NA",
        1234.5,
    )
    assert g.edges.schema["n"] == pl.Int64


@pytest.mark.parametrize(
    "text",
    [
        "# Undirected graph: x\n1 2\n",
        "% sym unweighted\n1 2\n",
        "Source,Target,Type\n1,2,Undirected\n",
    ],
)
def test_a_file_may_declare_that_it_is_undirected(read, text):
    assert not read(text).directed
    assert read(text, directed=True).directed


def test_what_only_a_late_row_shows_still_counts(read):
    rows = "".join(f"{i} {i + 1} 1\n" for i in range(300))
    g = read(rows + "007  x\t2.5\n")
    assert g.edges.row(0) == ("0", "1", 1.0)
    assert g.edges.row(-1) == ("007", "x", 2.5)
    with pytest.raises(gx.InputError, match="line 303"):
        read(rows + "\n# note\n1 2\n")


CELLS = st.text(st.sampled_from('ab0 ,;\t|"é\n'), min_size=1, max_size=5)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.sampled_from(",;\t|"))
def test_what_pythons_csv_writes_reads_back(read, edges, separator):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows([("source", "target"), *edges])
    assert read(text.getvalue(), id_type=str).edges.rows() == edges


@given(st.text(st.sampled_from('01a ,;\t"#\n\n\r\\N.-'), max_size=40))
def test_any_text_gives_a_graph_or_a_graph_error(read, text):
    try:
        g = read(text)
    except gx.GraphError:
        return
    assert g.num_edges <= len(text.splitlines())


@pytest.mark.parametrize(
    ("vertices", "options"),
    [
        ("Id,Label\n3,c\n1,a\n2,b\n", {}),
        ("Label;ID\nc;3\na;1\nb;2\n", {}),
        ("person,Label\n3,c\n1,a\n2,b\n", {}),
        (",Label\n3,c\n1,a\n2,b\n", {}),
        ("3.0 c\n1.0 a\n2.0 b\n", {"vertex_columns": ["Label"], "id_type": int}),
        ("3 c\n1 a\n2 b\n", {"vertex_columns": ["Label"]}),
        ("Label,code\nc,3\na,1\nb,2\n", {"id": "code"}),
    ],
)
def test_a_vertex_file_gives_order_columns_and_isolated_vertices(read, save, vertices, options):
    g = read("1 2\n", vertices=save(vertices, "vertices.csv"), **options)
    assert g.vertices.to_dict(as_series=False) == {"id": [3, 1, 2], "Label": ["c", "a", "b"]}


def test_ids_are_text_if_either_file_has_text(read, save):
    assert read("1 2\n", vertices=save("1\nx y\n2\n", "v.txt")).ids.tolist() == ["1", "x y", "2"]
    assert read("1 x\n", vertices=save("1\n", "v.txt")).ids.tolist() == ["1", "x"]
    assert read("1 2\n", vertices={"id": ["2", "1"]}).ids.tolist() == ["2", "1"]


def test_gzip_and_parquet(save, tmp_path):
    assert gx.read(save(gzip.compress(b"1,2\n"), "e.CSV.GZ")).edges.rows() == [(1, 2)]
    pl.DataFrame({"Weight": [0.5], "to": ["1"], "from": ["2"]}).write_parquet(
        tmp_path / "e[1].parquet"
    )
    g = gx.read(tmp_path / "e[1].parquet")
    assert g.edges.to_dicts() == [{"src": "2", "dst": "1", "weight": 0.5}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.gz", gzip.compress(b"1,2\n" * 1000)[:-20], "cannot read"),
        ("e.gz", b"1,2\n", "cannot read"),
        ("e.parquet", b"PAR1", "not a whole Parquet file"),
        ("e.sif", b"a binds b\n", "format='edges'"),
    ],
    ids=["truncated gzip", "not gzip", "parquet", "another format"],
)
def test_a_damaged_or_foreign_file_is_refused(save, name, content, message):
    with pytest.raises(gx.GraphError, match=message):
        gx.read(save(content, name))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nope\.csv"):
        gx.read(tmp_path / "nope.csv")
    with pytest.raises(gx.FileError, match="holds no files"):
        gx.read(tmp_path)


def test_absurd_lines_are_refused(save):
    with pytest.raises(gx.InputError, match="longer than"):
        gx.read(save("x" * delimited.MAX_ROW_CHARACTERS))
    with pytest.raises(gx.InputError, match="columns"):
        gx.read(save("1," * 20_000))


@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize(
    ("odd", "expected"),
    [
        ("0 10 5", (0, 10, 5)),
        ("007 7 5", ("007", "7", 5)),
        ("+7 7 5", ("+7", "7", 5)),
        ("-7 7 0.5", (-7, 7, 0.5)),
        (f"{2**63} 7 05", (2**63, 7, "05")),
        ("7 7", None),
        ("7 7 7 7", None),
    ],
)
def test_one_odd_row_among_many_integers(odd, expected, separator, tmp_path, monkeypatch):
    monkeypatch.setattr("graphcore.io.delimited._BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr("graphcore.io.delimited._MIN_NUMBER_CHARACTERS", 300)
    text = "10 20 30\n" * 1000 + f"{odd}\n" + "10 20 30\n" * 1000
    (path := tmp_path / "edges.txt").write_text(text.replace(" ", separator))
    if expected is None:
        with pytest.raises(gx.InputError, match="line 1001"):
            gx.read(path)
    else:
        edges = gx.read(path).edges
        assert (edges.height, edges.row(1000)) == (2001, expected)


@pytest.mark.parametrize("names", ["account_id,device_id", "Account ID,Device ID", "userId,itemId"])
def test_names_of_ids_are_a_header(tmp_path, names):
    (tmp_path / "logins.csv").write_text(f"{names}\nA1,D1\nA2,D1\n")
    assert gx.read(tmp_path / "logins.csv").edges.rows() == [("A1", "D1"), ("A2", "D1")]


@pytest.mark.parametrize(
    "odd",
    [
        "7,8,0.05,9",
        "7,8,2,9.5",
        "7,8,1.5,09",
        "7.5,8,1.5,9",
        "7,8,1.2.3,9",
        "7,8,.5,",
        "7,8,01.5,x",
    ],
)
@pytest.mark.parametrize("place", [0, 1000])
def test_blocks_of_plain_numbers_read_as_any_others(odd, place, tmp_path, monkeypatch):
    rows = ["10,20,1.05,30"] * 2000
    rows[place] = odd
    (path := tmp_path / "edges.csv").write_text("\n".join(["src,dst,x,y", *rows, ""]))
    expected = gx.read(path).edges
    monkeypatch.setattr("graphcore.io.delimited._BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr("graphcore.io.delimited._MIN_NUMBER_CHARACTERS", 300)
    edges = gx.read(path).edges
    assert edges.schema == expected.schema
    assert edges.equals(expected)


@pytest.mark.parametrize("names", ["day,sender,receiver", "day,account_id,Device ID", "n,u,v"])
def test_likelier_endpoints_further_on_are_not_passed_over(tmp_path, names):
    (path := tmp_path / "edges.csv").write_text(f"{names}\n7,1,2\n8,2,3\n")
    with pytest.raises(gx.InputError, match="the endpoints could be"):
        gx.read(path)
    assert gx.read(path, src=1, dst=2).edges.rows() == [(1, 2, 7), (2, 3, 8)]


@pytest.mark.parametrize(
    "names", ["a,b,start,end", "sender,receiver,x_id,y_id", "a_id,b_id,c_id,d"]
)
def test_the_first_two_columns_stand_where_none_are_likelier(tmp_path, names):
    (path := tmp_path / "edges.csv").write_text(f"{names}\n1,2,7,8\n")
    assert gx.read(path).edges.rows() == [(1, 2, 7, 8)]


COLUMNS = {
    "date": lambda i: f"2027-01-{i % 28 + 1:02}",
    "local date": lambda i: f"{i % 28 + 1}.1.2027",
    "count": lambda i: i + 1,
    "time": lambda i: 1_800_000_000 + 7 * i,
    "year": lambda i: 2000 + i % 9,
    "score": lambda i: i % 97 / 8 + 0.01,
    "rating": lambda i: i % 5 + 1,
    "name": lambda i: f"n{i * 7 % 41}",
    "other name": lambda i: f"n{i * 11 % 43}",
    "song": lambda i: f"s{i * 13 % 59}",
    "database": lambda i: ("KEGG", "ChEMBL")[i % 2],
    "number": lambda i: i * 7 % 41,
    "other number": lambda i: i * 11 % 43,
    "paper": lambda i: f"1001.{i * 7 % 41 + 1000}",
}


def table_file(folder, header, kinds):
    rows = [",".join(str(COLUMNS[kind](i)) for kind in kinds.split(",")) for i in range(300)]
    (path := folder / "edges.csv").write_text("\n".join([header, *rows, ""]).lstrip())
    return path


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("when,who,whom,amount", "date,name,song,score"),
        ("", "local date,name,other name,score"),
        ("", "time,number,other number"),
        ("txn,from_account,to_account", "count,number,other number"),
        ("edge_id,start_node,end_node,length", "count,number,other number,score"),
        ("nr,who,whom", "count,number,other number"),
        ("year,lender,borrower,value", "year,name,other name,score"),
        ("score,gene1,gene2", "score,name,other name"),
        ("person,company,from,to", "name,song,date,date"),
        ("drug,target,source,score", "name,song,database,score"),
        ("drug,protein,source,score", "name,song,database,score"),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_columns_that_seem_to_be_no_endpoints_must_be_named(tmp_path, header, kinds, suffix):
    path = table_file(tmp_path, header, kinds)
    assert gx.read(path, src=0, dst=1, header=bool(header)).num_edges == 300
    if suffix == ".parquet":
        table = pl.read_csv(path, has_header=bool(header), try_parse_dates=True)
        table.write_parquet(path := path.with_suffix(suffix))
    with pytest.raises(gx.InputError, match="the endpoints could be"):
        gx.read(path)


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("", "number,other number,rating"),
        ("", "count,number,score"),
        ("", "count,count,count"),
        ("", "name,song,rating,time"),
        ("citing,cited,year,month", "paper,paper,year,rating"),
        ("employee,manager,start_date,end_date", "name,other name,date,date"),
        ("listener,song,from_date,to_date", "name,song,date,date"),
        ("follower,followed,score1,score2", "name,other name,rating,rating"),
        ("gene1,gene2", "name,song"),
    ],
)
def test_ordinary_tables_need_no_options(tmp_path, header, kinds):
    g, (src, dst, *_) = gx.read(table_file(tmp_path, header, kinds)), kinds.split(",")
    assert g.num_edges == 300
    assert g.edges.row(1)[:2] == (COLUMNS[src](1), COLUMNS[dst](1))


def test_one_named_endpoint_does_not_settle_the_other(tmp_path):
    path = table_file(tmp_path, "date,sender,receiver", "date,name,other name")
    for one in ({"src": "sender"}, {"dst": "receiver"}):
        with pytest.raises(gx.InputError, match="name both"):
            gx.read(path, **one)
    with pytest.raises(gx.GraphError, match=r"no column 'reciever'.*'date', 'sender', 'receiver'"):
        gx.read(path, src="sender", dst="reciever")


def test_a_title_above_an_unknown_header(tmp_path):
    path, table = tmp_path / "edges.csv", "one;other;score\na;b;0,5\nb;c;1\n"
    for title in ("Payments;;", "Payments;2027"):
        path.write_text(f"{title}\n{table}")
        assert gx.read(path).edges.rows() == [("a", "b", 0.5), ("b", "c", 1)]
    path.write_text(f"Payments;Oslo;2027\n{table}")
    with pytest.raises(gx.InputError, match="skip_rows=1"):
        gx.read(path)
    assert gx.read(path, skip_rows=1).num_edges == 2
    assert gx.read(path, header=False).num_edges == 4


@pytest.mark.parametrize(
    "extra",
    [[[1], [2]], [None, None], [b"\xff", b""], [{"x": 1}, {"x": 2}], [True, None], [2**64 - 1, 0]],
    ids=repr,
)
def test_endpoints_are_guessed_beside_a_column_of_any_type(tmp_path, extra):
    table = pl.DataFrame({"one": [1, 2], "other": [3, 4], "extra": pl.Series(extra, strict=False)})
    table.write_parquet(path := tmp_path / "edges.parquet")
    assert gx.read(path).edges.rows() == table.rows()
