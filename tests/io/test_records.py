"""A stream's lines as rows, however they are cut into pieces."""

import datetime as dt
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.io.records import RecordParser


def parse(format, *pieces, **options):
    """Give the rows and the numbers of the rejected lines. The parser is stored between pieces."""
    rows, rejected, before, saved = [], [], 1, None
    for piece in pieces:
        parser = RecordParser(format, **options)
        if saved:
            parser.load(saved)
        parsed, saved = (
            parser.parse(piece if isinstance(piece, bytes) else piece.encode(), "input"),
            parser.save(),
        )
        rows += [] if parsed.rows is None else parsed.rows.to_dicts()
        rejected += [] if parsed.rejected is None else (parsed.rejected["line"] + before).to_list()
        before += parsed.lines
    return rows, rejected


@pytest.mark.parametrize(
    "text",
    [
        "src,dst,weight\n1,2,0.5\n3,4,2\n",
        "\ufeffSource;Target;Weight\r\n1;2;0,5\r\n\r\n3;4;2\r\n",
        "Calls, by week\n\nfrom, to, weight\n1, 2, 0.5\n# more\n3, 4, 2\n,,\n",
        "src,dst,weight\r1,2,0.5\r3,4,2\r\n",
        "# from to weight\n1\t2  0.5\n 3 4 2\n",
        'weight,target,source\n"0.5",2,1\nweight,target,source\n2,4,3\n',
    ],
)
def test_edge_lists_are_read_as_files_are(text, tmp_path):
    expected = [{"src": 1, "dst": 2, "weight": 0.5}, {"src": 3, "dst": 4, "weight": 2.0}]
    assert parse("edges", text) == (expected, [])
    if not text.startswith("Calls"):
        assert parse("edges", *(line + "\n" for line in text.split("\n"))) == (expected, [])


def test_a_first_row_is_taken_for_neither_title_nor_header():
    for first in ({"who": "say hi", "n": None}, {"who": "n", "n": 7}):
        text = pl.DataFrame([first]).write_csv(include_header=False) + "ann,1\nbob,2\n"
        assert parse("csv", text, schema={"who": str, "n": int})[0][0] == first
    assert parse("edges", "not an edge\n1,2\n3,4\n", header=False)[1] == [1]


def test_ids_never_change_their_type():
    assert parse("edges", "1 2\n", "007 2\nann 3\n4 5\n6 \\N\n")[1] == [2, 3, 5]
    assert parse("edges", "1 2\n", "007 2\n", id_type=str)[0][1]["src"] == "007"
    assert parse("edges", "a,b\n", "1,2\n#tag,3\n,x\n") == (
        [{"src": s, "dst": d} for s, d in ("ab", "12", ("#tag", "3"))],
        [4],
    )


def test_whole_numbers_widen_and_dates_may_be_spelled_otherwise():
    pieces = ["n,at,ok\n1,2026-01-01 10:00:00,true\n", "2.5,2026-01-01T11:00,NA\n3,noon,true\n"]
    rows, rejected = parse("csv", *pieces)
    assert (rows[1], rejected) == ({"n": 2.5, "at": dt.datetime(2026, 1, 1, 11), "ok": None}, [4])
    rows, _ = parse(
        "json", '{"at": "2026-01-01T10:00:00Z"}\n', '{"at": "2026-01-01T12:00:00+01:00"}\n'
    )
    assert rows[1]["at"] - rows[0]["at"] == dt.timedelta(hours=1)


def test_json_keeps_new_fields_large_numbers_and_codes():
    first = {"id": "007", "big": 2**63 - 1, "tags": ["a"], "x": 0.1}
    rows, rejected = parse(
        "json", json.dumps(first) + "\n", '{"id": "1", "more": true}\n[1]\n{"big": "x"}\n'
    )
    assert (rows[0], rows[1]["more"], rejected) == (first, True, [3, 4])


TEXT = st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"]), min_size=1, max_size=5)
BAD = {
    "csv": [b"x", b"x,1,2", b'"x,1', b"x,y", b"\xff,1", b'a"b,1', b"x,1.5"],
    "json": [
        b"{",
        b"7",
        b"nonsense",
        b'{"n": "y"}',
        b'{"text": "\xff"}',
        b'{"n": [1]}',
        b'{"n": 1.5}',
    ],
}


@given(
    st.sampled_from(list(BAD)),
    st.lists(
        st.one_of(st.tuples(TEXT, st.integers(-99, 99)), st.integers(0, 6), st.none()), min_size=1
    ),
    st.integers(1, 9),
)
def test_only_the_malformed_lines_are_set_aside(format, items, size):
    def line(item):
        if not isinstance(item, tuple):
            return b"\n" if item is None else BAD[format][item] + b"\n"
        row = pl.DataFrame([item], ["text", "n"], orient="row")
        return (
            row.write_ndjson()
            if format == "json"
            else row.write_csv(include_header=False, quote_style="non_numeric")
        ).encode()

    lines = list(map(line, items))
    pieces = [b"".join(lines[i : i + size]) for i in range(0, len(lines), size)]
    options = {"schema": {"text": str, "n": int}, "separator": ",", "header": False}
    rows, rejected = parse(format, *pieces, **options)
    assert [tuple(row.values()) for row in rows] == [
        item for item in items if isinstance(item, tuple)
    ]
    assert rejected == [number for number, item in enumerate(items, 1) if isinstance(item, int)]


def test_lines_are_kept_as_they_are():
    lines = ["x^ looks packed", "", ' "a" ', "#1"]
    assert parse("lines", "\n".join(lines) + "\n", b"\xff\nok\r\n") == (
        [{"line": line} for line in [*lines, "ok"]],
        [5],
    )


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("xml", {}, "'csv'"),
        ("csv", {"sep": ";"}, "no option 'sep'"),
        ("csv", {"schema": {"a": "number"}}, "schema="),
        ("csv", {"schema": {"a": int, "b": int, "c": int}}, "names 'c'"),
        ("csv", {"encoding": "utf-16"}, "UTF-8"),
        ("lines", {"schema": {"a": int}}, "need a format"),
    ],
)
def test_mistakes_are_named(format, options, message):
    with pytest.raises(gx.GraphError, match=message):
        parse(format, "a,b\n1,2\n", **options)


def test_a_row_or_a_header_may_start_like_a_comment():
    rows, _ = parse("csv", "# made today\n# of items,who\n1,a\n", "# note\n")
    assert rows == [{"# of items": 1, "who": "a"}]
    rows, _ = parse("csv", "item,n\n# 10 screws,5\n# note\nnail,3\n")
    assert [row["item"] for row in rows] == ["# 10 screws", "nail"]


def test_a_partial_schema_finds_its_header_or_says_that_it_lacks_a_name():
    text = "Payments\nwho,amount\nann,5\n"
    assert parse("csv", text, schema={"amount": float}) == ([{"who": "ann", "amount": 5.0}], [])
    with pytest.raises(gx.InputError, match="names 'amout'"):
        parse("csv", "who,amount\nann,5\n", schema={"amout": float})


def test_empty_fields_stay_unless_they_are_required():
    text = '{"a": 1, "b": null}\n{"b": null}\n'
    assert parse("json", text, required=["a"]) == ([{"a": 1, "b": None}], [2])
