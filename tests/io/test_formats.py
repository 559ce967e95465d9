"""Small files, as other programs and people write them."""

import datetime as dt
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.io.graphs import SUFFIXES, sample

MARKET = "%%MatrixMarket matrix coordinate "
NODES, EDGE = '<node id="a"/><node id="b"/>', '<edge source="a" target="b"/>'


def read(text, format=None, **options):
    return gx.read(
        io.BytesIO(text if isinstance(text, bytes) else text.encode()), format=format, **options
    )


@pytest.mark.parametrize(
    ("text", "format", "directed", "vertices", "edges"),
    [
        (MARKET + "real symmetric\n2 2 2\n1 1 4\n2 1 3\n", None, False, 2, [(1, 1, 4), (2, 1, 3)]),
        (MARKET + "pattern general\n3 3 1\n1 2", None, True, 3, [(1, 2)]),
        (
            "%MatrixMarket Matrix Coordinate Pattern General\r\n4 4 1\r\n1 2\r\n",
            None,
            True,
            4,
            [(1, 2)],
        ),
        (
            "*Vertices 3\n*Arcs\n1 2 5\n*Edges\n2 3\n",
            None,
            True,
            3,
            [(1, 2, 5), (2, 3, 1), (3, 2, 1)],
        ),
        ('*Vertices 2\n1 "x"\n2 "x"\n*Edges :1 "likes"\n1 2\n', None, False, 2, [(1, 2, "likes")]),
        (
            "from,to,Type\na,b,Directed\nb,c,undirected\n",
            None,
            True,
            3,
            [("a", "b"), ("b", "c"), ("c", "b")],
        ),
        ("% x\n3 1\n2\n1\n\n", "metis", False, 3, [(1, 2)]),
        ("3 1\n2\n1\n", "metis", False, 3, [(1, 2)]),
        ("c x\np edge 3 1\ne 1 2\n", None, False, 3, [(1, 2)]),
        ("% bip unweighted\n% 1 2 3\n1 1\n", None, False, 5, [("Left", 1, "Right", 1)]),
        ("% asym positive\n1 2 1 99\n", None, True, 2, [(1, 2, 1, 99)]),
        ("C# Java\nGo\n", "adjlist", True, 3, [("C#", "Java")]),
        (
            '{"nodes":[{"name":"a"},{"name":"b"}],"links":[{"source":0,"target":1}]}',
            None,
            True,
            2,
            [(0, 1)],
        ),
        (
            '{"nodes":[],"edges":[{"source":"NaN","target":"b","w":NaN}]}',
            None,
            True,
            2,
            [("NaN", "b", None)],
        ),
        ('[{"from": 1, "to": 2}]', None, True, 2, [(1, 2)]),
        (
            'graph [ # x\n node [ id 5 ] edge [ source 5 target 5 a 1 a 2 b [ c "&lt;&#229;" ] ]]',
            None,
            False,
            1,
            [(5, 5, [1, 2], "<å")],
        ),
        (
            f"<gexf><graph><nodes>{NODES}</nodes><edges>{EDGE}</edges></graph></gexf>",
            None,
            False,
            2,
            [("a", "b")],
        ),
    ],
)
def test_what_a_file_means(text, format, directed, vertices, edges):
    graph = read(text, format)
    assert (graph.directed, graph.num_vertices, graph.edges.rows()) == (directed, vertices, edges)


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        (MARKET + "pattern general\n3 3 2\n1 2\n", None, "Truncated"),
        (MARKET + "pattern general\n3 3 1\n0 1\n", None, "Line 3"),
        (MARKET + "real general\n3 3 1\n1 2 2,5\n", None, "2,5"),
        (MARKET + "complex general\n1 1 1\n1 1 1 1\n", None, "real"),
        (MARKET + "real general\n3 3 9000000000\n", None, "absurd"),
        (MARKET + "real general\n2000000000 2000000000 0\n", None, "absurd"),
        ("%%MatrixMarket matrix array real general\n900000 900000\n", None, "absurd"),
        ("*Vertices 2000000000\n", None, "absurd"),
        ("*Vertices 2\n*Arcs\n0 1\n", None, "line 3: '0' is none of the vertices"),
        ("*Vertices 2\n*Arcs\n1 2\n2\n", None, "line 4: the line ends too soon"),
        ("*Vertices 2\n*Matrix\n0 1\n1\n", None, "3 numbers, not 4"),
        ("p sp 2000000000 0\n", None, "absurd"),
        ("p sp 2 2\na 1 2 3\n", None, "line 1: the file has 1 edges, not 2"),
        ("p sp 2 1\na 0 1 3\n", None, "line 2: '0' is none"),
        ("2000000000 1\n2\n", "metis", "1 lines for 2,000,000,000"),
        ("3 1\n2\n3\n\n", "metis", "lack their reverse"),
        ("% sym unweighted\n% 9 2 2\n1 2\n", None, "claims 9"),
        ("[1,0,[[2,1]]]\n[2,0,[[1,\n", None, "line 2"),
        ("graph [\n node [ id 1 ]\n edge [ source 1", None, "line 3.*cut short"),
        ("graph [\n node [ id ] ]", None, "line 2: 'id' has no value"),
        ("graph [" + " a [" * 200 + " ]" * 201, None, "100 levels"),
        ('{"edges":' + "[" * 100_000 + "]" * 100_000 + "}", None, "100 levels"),
        ("<graphml>" + "<a>" * 100_000 + "</a>" * 100_000 + "</graphml>", None, "100 levels"),
        ("<graphml><graph>\n<node", None, "line 2"),
        ('<graphml><graph id="a"/><graph id="b"/></graphml>', None, "a, b; choose with member="),
        ("<graphml><graph><hyperedge/></graph></graphml>", None, "hyperedges"),
        ('<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', None, "repeats the id"),
        ("id:ID\na\na\n", None, "repeats the id"),
        ("id:ID,n:int\na,x\n", None, "declared int"),
        ("from,to,at\n1,2,01/02/2027\n", None, "'01/02/2027' could have.*day_first="),
        (b'graph [ node [ id 1 label "\xe5" ] ]', None, "encoding="),
        ("digraph {}", "dot", "only be written"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_quickly_with_its_cause(text, format, message):
    with pytest.raises(gx.GraphError, match=message):
        read(text, format)


def test_xml_resolves_no_entity_from_outside_and_expands_no_bomb(tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    body = '<graphml><graph><node id="a"><data key="x">&e12;</data></node></graph></graphml>'
    for entities in (f'<!ENTITY e12 SYSTEM "{secret.as_uri()}">', f'<!ENTITY e0 "ha">{laughs}'):
        with pytest.raises(gx.InputError, match="not whole XML"):
            read(f"<!DOCTYPE graphml [{entities}]>{body}")


def test_a_matrix_file_runs_no_pickle_and_trusts_no_index():
    for data, indices in ((np.array([{}]), [0]), ([1.0], [99_999_999])):
        np.savez(
            buffer := io.BytesIO(),
            format="csr",
            shape=[1, 1],
            data=data,
            indices=indices,
            indptr=[0, 1],
        )
        with pytest.raises(gx.InputError, match="SciPy"):
            read(buffer.getvalue(), "npz")


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y",
        "%-m/%-d/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%B %-d, %Y",
        "%d-%b-%y",
    ],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %-I:%M:%S %p"])
def test_the_usual_spellings_of_dates(spelling, clock, tmp_path):
    times = [dt.datetime(2027, 1, 31, 0, 5), dt.datetime(1999, 2, 1, 12, 30)]
    (path := tmp_path / "a.csv").write_text(
        "from;to;at\n" + "".join(f"1;2;{own:{spelling}{clock}}\n" for own in times) + "1;2;NA\n"
    )
    expected = [*(own if clock else own.date() for own in times), None]
    assert gx.read(path).edges["at"].to_list() == expected
    batches = gx.streaming.from_file(path, "edges", follow=False, max_bytes=40)
    assert [own for batch in batches for own in batch["at"]] == expected


def test_dates_that_need_to_be_told_and_text_that_is_none():
    text = "from,to,at,version\n1,2,01/02/2027,1.2.10\n"
    assert read(text, day_first=True).edges.row(0)[2:] == (dt.date(2027, 2, 1), "1.2.10")
    assert read(text, day_first=False).edges["at"][0] == dt.date(2027, 1, 2)


def test_options_for_any_format():
    text = 'graph [node [id 7 label "a"] node [id 8 label "b"] edge [source 7 target 8 value 3]]'
    graph = read(text, id="id", id_type=str, weight="value", directed=True)
    assert (graph.edges.to_dicts(), graph.directed) == (
        [{"src": "7", "dst": "8", "weight": 3}],
        True,
    )
    with pytest.raises(gx.InputError, match="separator= does not apply to the format gml"):
        read(text, separator=";")


def _samples():
    found = {}
    for format in SUFFIXES.keys() - {"graphalytics", "neo4j", "parquet", "arrow", "xlsx"}:
        graph = sample(directed=format != "metis").with_vertex_columns(x=0.5, y=2, note="a b")
        gx.write(graph, buffer := io.BytesIO(), format=format, lossy=True)
        found[format] = buffer.getvalue()
    found["neo4j"] = b'id:ID(A),:LABEL,n:int[],d:date\n1,A;B,1;2,2020-01-01\n2,"C",,\n'
    found["graphalytics"] = b"1 2 0.5\n2 3 1\n"
    found["pajek"] += (
        b"*Edgeslist\n1 2 3\n*Matrix\n"
        + b"0 1 0 0 1\n" * 5
        + b"*Vector v\n*Vertices 5\n1\n2\n3\n4\n5\n"
    )
    return found


PIECES = [
    b"",
    b"0",
    b"-1",
    b"9" * 20,
    b"1.5",
    b"nan",
    b" ",
    b"\n",
    b"\r",
    b'"',
    b"[",
    b"]",
    b"<",
    b"\xff",
    b"\0",
    b",",
    b":",
    b"*",
    b"%",
    b"x",
    b"null",
    b"{}",
]
EDITS = st.tuples(
    st.floats(0, 1),
    st.sampled_from([0, 1, 1, 2, 5, 30, 10**6]),
    st.sampled_from(PIECES) | st.floats(0, 1),
)


@pytest.fixture(scope="module")
def samples():
    return _samples()


@pytest.mark.parametrize("format", sorted(SUFFIXES.keys() - {"parquet", "arrow", "xlsx"}))
@given(edits=st.lists(EDITS, min_size=1, max_size=3))
def test_a_mangled_file_gives_a_sound_graph_or_a_graph_error(samples, format, edits):
    data = samples[format]
    for place, length, piece in edits:
        at = int(place * len(data))
        piece = piece if isinstance(piece, bytes) else data[int(piece * len(data)) :][:25]
        data = data[:at] + piece + data[at + length :]
    try:
        graph = read(data, format)
        assert (graph.edges.height, graph.vertices.height) == (graph.num_edges, graph.num_vertices)
    except gx.GraphError:
        pass


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ("0 1 0\n1 0 1\n0 1 0\n", None, "looks like a matrix"),
        ("0 1 0\n1 0 1\n0 1 0\n", "adjlist", "looks like a matrix"),
        ("a 1\nb {'weight': 2}\n", "adjlist", "line 2: a Python dict"),
        ("1.000000000000000000e+00 2.000000000000000000e+00\n" * 2, None, "id_type='int'"),
        ("My graph\n[1,0,[[2,1]]]\n[2,0,[[1,1]]]\n", None, "Giraph"),
        ("Roles\n:START_ID,:END_ID\na,b\n", None, "without a title"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": 5, "target": 6}]}', None, "no edge names"),
        ('{"src": 1, "dst": 2}\n{"src": 1, "dst": 2,}\n', None, "line 2 is not JSON"),
    ],
)
def test_what_would_give_a_wrong_graph_is_refused(text, format, message):
    with pytest.raises(gx.InputError, match=message):
        read(text, format)


def test_json_ids_keep_their_type_and_links_may_give_positions():
    text = '{"nodes": [{"id": "7"}, {"id": "8"}], "links": [{"source": 0, "target": 1}]}'
    assert read(text).edges.rows() == [("7", "8")]


def test_a_table_of_vertices_is_no_part_of_the_edges(tmp_path):
    (tmp_path / "edges.csv").write_text("Source,Target\na,b\n")
    (tmp_path / "nodes.csv").write_text("Id,Label\na,Ann\nb,Bob\n")
    with pytest.raises(gx.InputError, match=r"nodes\.csv"):
        gx.read(tmp_path)
