"""The images `python` and `node` do their jobs with no network."""

from harness.thoroughness import only_if_thorough

pytestmark = only_if_thorough

PLOT = """
import numpy, pandas

pandas.Series(numpy.arange(4)).plot().figure.savefig("line.png")
print(open("line.png", "rb").read(4)[1:].decode())
"""


def test_python_draws_a_series_and_has_a_language_server(node):
    with node.api.create(image="python") as box:
        box.put("plot.py", PLOT.encode())
        assert box.output("python3 plot.py") == "PNG\n"
        assert box.output("pylsp --version").startswith("pylsp v")


def test_node_runs_a_script_of_a_package(node):
    with node.api.create(image="node") as box:
        box.put("package.json", b'{"scripts": {"answer": "node -p 6*7"}}')
        assert box.output("npm run --silent answer") == "42\n"
