import pytest

from tests.cli.running import run


@pytest.mark.parametrize(
    ("name", "start"), [("g.PNG", b"\x89PNG"), ("g.svg", b"<?xml"), ("g.pdf", b"%PDF")]
)
def test_an_image(tmp_path, name, start):
    (tmp_path / "g.csv").write_text("from,to\nann,bo\nbo,cy\n")
    run(f"draw {tmp_path}/g.csv -o {tmp_path / name} --size pagerank")
    assert (tmp_path / name).read_bytes().startswith(start)


def test_refusals_leave_no_file(tmp_path):
    (tmp_path / "g.csv").write_text("from,to\nann,bo\n")
    assert ".html" in run(f"draw {tmp_path}/g.csv -o {tmp_path}/g.gif", 1).stderr
    assert "'age'" in run(f"draw {tmp_path}/g.csv -o {tmp_path}/g.html --color age", 1).stderr
    assert len(list(tmp_path.iterdir())) == 1
