"""Go's own tests and examples, under the race detector. ../sdk has what all SDKs do alike."""

import json
import re

from harness.go import run_go
from harness.site import REPO
from harness.waiting import PATIENCE

SDK = REPO / "sdk/go"
SOURCES = [file for file in SDK.glob("*.go") if not file.name.endswith("_test.go")]

# Lint runs vet, and Go's cache of results knows nothing of the node.
GO_TEST = ["test", "-vet=off", "-count=1", "-v", f"-timeout={PATIENCE}s"]


def test_all_pass_against_a_node_and_none_skips(node):
    run = run_go(SDK, *GO_TEST, "./...", env=node.client_env())
    assert run.returncode == 0, run.stdout + run.stderr

    text = "".join(file.read_text() for file in SDK.rglob("*_test.go"))
    written = set(re.findall(r"^func ((?:Test|Example)\w*)\(", text, re.MULTILINE))
    assert set(re.findall(r"--- PASS: (\w+)", run.stdout)) == written - {"TestMain"}


def test_without_a_node_they_skip_and_say_why():
    run = run_go(SDK, *GO_TEST)

    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("set CLOCHE_URL") > run.stdout.count("--- SKIP") > 0
    assert "RUN   Example" not in run.stdout


def test_every_value_of_an_enum_has_a_constant(node):
    schemas = node.api.request("GET", "/openapi.json").ok()["components"]["schemas"]
    enums = {frozenset(schema["enum"]) for schema in schemas.values() if "enum" in schema}

    constants = {}
    for file in SOURCES:
        for kind, value in re.findall(r'^\t\w+ +(\w+) = (".*?")', file.read_text(), re.MULTILINE):
            constants.setdefault(kind, set()).add(json.loads(value))

    del constants["Code"]
    assert set(map(frozenset, constants.values())) == enums
