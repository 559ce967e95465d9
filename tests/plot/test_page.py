"""The page that `graphcore draw` writes, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import graphcore as gx
from tests.cli.running import run

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NASTY = "</script><img src=x onerror='window.ran=1'><!--DATA"


@pytest.fixture(scope="module")
def browser():
    if shutil.which("chromium") is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert (faults, len(requests)) == ([], 1)


def place(page, name):
    return page.evaluate("(id) => place(data.rows.findIndex((row) => row[0] === id))", name)[:2]


def color_at(page, x, y):
    page.evaluate("() => new Promise(requestAnimationFrame)")
    pixel = page.evaluate("([x, y]) => [...pen.getImageData(x, y, 1, 1).data]", [x, y])
    return "#{:02x}{:02x}{:02x}".format(*pixel)


def test_pan_zoom_hover_and_search(page, tmp_path):
    (tmp_path / "g.csv").write_text("from,to\nann,bo\nbo,cy\ncy,ann\ncy,anna\n")
    run(f"draw {tmp_path}/g.csv -o {tmp_path}/g.html --color component")
    page.goto((tmp_path / "g.html").as_uri())
    expect(page.locator("#caption")).to_have_text("4 vertices, 4 edges")
    x, y = place(page, "cy")
    assert color_at(page, x, y) == "#1f77b4"
    page.mouse.move(x, y)
    expect(page.locator("#tip")).to_have_text("id: cy component: 0 degree: 3")

    page.mouse.down()
    page.mouse.move(x + 90, y + 60)
    page.mouse.up()
    assert place(page, "cy") == pytest.approx([x + 90, y + 60], abs=1)
    assert color_at(page, x + 90, y + 60) == "#1f77b4"

    before = place(page, "bo")
    page.mouse.wheel(0, -300)
    expect(page.locator("#tip")).to_be_hidden()
    color_at(page, x, y)
    assert place(page, "cy") == pytest.approx([x + 90, y + 60], abs=3)
    assert place(page, "bo") != pytest.approx(before, abs=20)

    page.fill("#search", "ANN")
    expect(page.locator("#found")).to_have_text("2 found")
    for name in ("ann", "anna"):
        page.press("#search", "Enter")
        expect(page.locator("#tip")).to_contain_text(f"id: {name} ")
        assert place(page, name) == pytest.approx([640, 360])
    page.click("#reset")
    assert place(page, "cy") == [x, y]


def test_text_stays_text_and_ids_stay_whole(page, tmp_path):
    g = gx.Graph.from_edges([2**63 - 1], [1]).with_vertex_columns(**{NASTY: NASTY})
    gx.plot.write_html(g, tmp_path / "g.html", color=NASTY, title=NASTY)
    page.goto((tmp_path / "g.html").as_uri())
    page.mouse.move(*place(page, str(2**63 - 1)))
    expect(page.locator("#tip")).to_have_text(f"id: {2**63 - 1} {NASTY}: {NASTY}")
    assert (page.title(), page.locator("#key").text_content()) == (NASTY, 2 * NASTY)
    assert page.locator("img").count() == 0


def test_a_large_graph_says_what_it_shows(page, tmp_path):
    gx.plot.write_html(gx.generators.planted_partition(12, 500), tmp_path / "g.html")
    page.goto((tmp_path / "g.html").as_uri())
    expect(page.locator("#caption")).to_contain_text("drawn as its 12 communities")
    page.mouse.move(*place(page, "community 3"))
    expect(page.locator("#tip")).to_contain_text("vertices: 500")
