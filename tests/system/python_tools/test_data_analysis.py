"""pandas and matplotlib, from the index that the host uses, on both backends.

They are large, so they stay in the cache that is kept between runs.
"""

import pytest
from harness.machines import plain_config
from harness.mcp_client import McpServer, success
from harness.waiting import PATIENCE
from python_tools.support import cell, pictures, resources, width_of

PACKAGES = ["matplotlib", "pandas"]
SALES = "city,amount\nZürich,3\nOslo,4\nZürich,5\n"
TOTALS = "city,amount\nOslo,4\nZürich,8\n"

ANALYSIS = """
import pandas

totals = pandas.read_csv("/data/sales.csv").groupby("city").sum()
print(totals.to_string())
totals.to_csv("/work/out/totals.csv")
totals.plot.bar()
"""

FIGURES = """
import matplotlib.pyplot as plt

def draw(inches):
    plt.figure(figsize=(inches, 1)).add_axes((0, 0, 1, 1)).axis("off")

draw(1); plt.show()
draw(2); plt.savefig("/work/out/saved.png"); plt.show()
draw(3); plt.close()
draw(4); plt.savefig("/tmp/elsewhere.png")
draw(5); plt.savefig("/work/out/first.png"); plt.clf()
plt.gcf().set_figwidth(6); plt.axes((0, 0, 1, 1)).axis("off"); plt.show()
draw(7); plt.savefig("/work/out/cleared.png"); plt.clf()
draw(8)
1 / 0
"""


@pytest.fixture(scope="module")
def data(scratch):
    folder = scratch / "users-data"
    folder.mkdir()
    (folder / "sales.csv").write_text(SALES)
    return folder


def serve(site, home, *flags):
    """An emulated builder would take minutes, so all share what a fast one installs."""
    config = plain_config(python={"builder_backend": "namespace", "warm": 0})
    return McpServer(site, home, *flags, config=config)


@pytest.fixture(scope="module")
def mounting(lasting_site, scratch, data):
    with serve(lasting_site, scratch / "python-analysis", "--mount", f"{data}:/data") as running:
        yield running


def analyse(server):
    result = server.call(
        "execute_python", script=ANALYSIS, dependencies=PACKAGES, timeout_seconds=PATIENCE
    )
    ending = success(result)
    assert ending["exit_code"] == 0, ending
    assert ending["stdout"].split() == ["amount", "city", "Oslo", "4", "Zürich", "8"]
    assert resources(result)["file:///work/out/totals.csv"]["text"] == TOTALS

    (picture,) = pictures(result)
    assert width_of(picture) > 400
    return picture


def test_a_mounted_csv_becomes_a_table_and_a_picture(mounting):
    analyse(mounting)


@pytest.mark.parametrize("backend", ["namespace", "microvm"])
def test_a_copied_csv_becomes_a_saved_table_and_picture(lasting_site, home, data, backend):
    flags = ["--backend", backend, "--copy", f"{data}/sales.csv:/data/", "--output-dir", "results"]
    with serve(lasting_site, home, *flags) as server:
        picture = analyse(server)
    assert (home / "results/figure-1.png").read_bytes() == picture
    assert (home / "results/totals.csv").read_text() == TOTALS


@pytest.mark.parametrize(
    ("tool", "source"), [("execute_python", "script"), ("run_python_cell", "code")]
)
def test_each_figure_that_is_shown_saved_or_left_open_comes_once(mounting, tool, source):
    result = mounting.call(tool, **{source: FIGURES}, dependencies=PACKAGES)
    inches = sorted(width_of(picture) // 100 for picture in pictures(result))
    assert inches == [1, 2, 4, 5, 6, 7, 8]


def test_a_cell_gives_a_frame_as_html_and_a_figure_as_png(mounting):
    code = "import pandas; sales = pandas.read_csv('/data/sales.csv'); sales"
    frame = cell(mounting, code, dependencies=PACKAGES)["result"]
    assert "<td>Zürich</td>" in frame["html"] and "Zürich" in frame["text"]

    result = mounting.call("run_python_cell", code="sales.plot().figure")
    assert success(result)["result"]["has_image"]
    assert len(pictures(result)) == 1
    assert pictures(mounting.call("run_python_cell", code="len(sales)")) == []
