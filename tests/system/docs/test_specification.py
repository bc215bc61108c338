"""docs/specification.md backs each promise with tests that exist."""

import ast
import re

from harness.site import REPO

ROWS = [
    line.strip("| ").split(" | ")
    for line in (REPO / "docs/specification.md").read_text().splitlines()
    if line.startswith("| ") and line != "| promise | tests |"
]


def defined_in(file):
    module = ast.parse((REPO / "tests/system" / file).read_text())
    functions = ast.FunctionDef | ast.AsyncFunctionDef
    return {node.name for node in module.body if isinstance(node, functions)}


def test_every_promise_names_tests_that_exist():
    assert ROWS
    for promise, tests in ROWS:
        for group in tests.split("; "):
            file, *names = re.findall(r"`([^`]+)`", group)
            assert names and all(name.startswith("test_") for name in names), promise
            assert set(names) <= defined_in(file), promise
