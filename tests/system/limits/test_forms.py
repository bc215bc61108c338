"""Limits on the forms of a cell's value. E2B's interpreter shows them, since it cuts no further."""

import json

from limits.support import MIB, each
from python_tools.support import PNG

# It has only what the kernel asks of pandas, which takes long to install.
FRAME = """
import array, sys, types

class DataFrame:
    size = {size}
    def items(self): return [("column", array.array("b", bytes(self.size)))]

sys.modules["pandas"] = types.SimpleNamespace(DataFrame=DataFrame)
DataFrame()
"""


def result_of(caller, code):
    reply = caller.post("/execute", {"code": code}, port=49999)
    (result,) = (one for one in map(json.loads, reply.body.splitlines()) if one["type"] == "result")
    return result


def having(method, form):
    return f"type('Value', (), {{'_repr_{method}_': lambda _: {form}}})()"


# The limit, the form, and the code for a value of some size.
FORMS = {
    "picture": (8 * MIB, "png", lambda size: having("png", f"{PNG!r}.ljust({size})")),
    "svg": (2 * MIB, "svg", lambda size: having("svg", f"'x' * {size}")),
    "pdf": (2 * MIB, "pdf", lambda size: having("pdf", f"bytes({size})")),
    "json": (2 * MIB, "json", lambda size: having("json", f"'x' * {size - 2}")),
    "data frame": (100_000, "data", lambda size: FRAME.format(size=size)),
}


@each(FORMS)
def test_a_form(caller, row):
    limit, form, code_of = row
    assert form in result_of(caller, code_of(limit))
    assert form not in result_of(caller, code_of(limit + 1))


def test_text(caller):
    assert len(result_of(caller, f"'x' * {MIB}")["text"]) == MIB
    assert "[... 1 characters cut ...]" in result_of(caller, f"'x' * {MIB + 1}")["text"]
