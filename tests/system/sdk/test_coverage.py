"""The scenarios keep up with the API."""

import ast
from pathlib import Path

from sdk.operations import OPERATIONS

# The fixtures that are an SDK, and reach the real node.
THROUGH_AN_SDK = {"sdk", "both"}


def operations_called(file):
    for node in ast.walk(ast.parse(file.read_text())):
        match node:
            case ast.Call(
                func=ast.Attribute(ast.Name(caller), "call" | "read" | "succeed"),
                args=[ast.Constant(op), *_],
            ) if caller in THROUGH_AN_SDK:
                yield op
            case ast.Call(func=ast.Attribute(ast.Name("sdk"), "watch")):
                yield "watchFiles"
            case ast.Call(func=ast.Attribute(ast.Name("sdk"), "follow")):
                yield "followEvents"


def test_every_operation_succeeds_in_some_scenario():
    files = Path(__file__).parent.glob("test_*.py")
    called = {op for file in files for op in operations_called(file)}
    assert called == {*OPERATIONS, "pushFolder", "pullFolder"}
