"""The node serves a description of its API, and keeps to it."""

import os
import subprocess
import sys

import pytest
import schemathesis
from harness.machines import plain_node
from harness.site import REPO
from harness.waiting import PATIENCE

# Their replies never end.
ENDLESS = {"attachProcess", "watchFiles", "joinTerminal", "connectPort", "connectLanguageServer"}

# As MCP allows, these get 405.
REFUSED = {"openMcpStream", "endMcpSession"}

SETTINGS = """
seed = 3
hooks = "api.fuzzing"
request-timeout = 60
headers = { Authorization = "Bearer ${CLOCHE_TOKEN}" }

[generation]
max-examples = 10
database = "none"
no-shrink = true

[phases]
stateful.enabled = false
coverage.unexpected-methods = []

[checks]
enabled = false
not_a_server_error.enabled = true
status_code_conformance.enabled = true
content_type_conformance.enabled = true
response_headers_conformance.enabled = true
response_schema_conformance.enabled = true
"""


@pytest.fixture(scope="module")
def document(node):
    return node.api.request("GET", "/openapi.json").ok()


def operation_ids(document):
    items = document["paths"].values()
    return [item[verb]["operationId"] for item in items for verb in item if verb != "parameters"]


def references(value):
    if isinstance(value, dict):
        yield from [value["$ref"]] if "$ref" in value else []
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from references(inner)


def test_the_document_is_valid_and_of_this_version(api, document):
    schemathesis.openapi.from_dict(document).validate()
    assert document["info"]["version"] == api.info()["version"]

    names = operation_ids(document)
    assert len(names) == len(set(names))


def test_the_document_holds_all_that_it_refers_to(document):
    held = {
        f"#/components/{kind}/{name}"
        for kind, components in document["components"].items()
        for name in components
    }
    assert held - set(references(document)) == {"#/components/securitySchemes/token"}
    assert set(references(document)) <= held


def test_generated_requests_get_only_the_replies_described(site, home, document):
    (home / "schemathesis.toml").write_text(SETTINGS)
    replies = home / "replies"

    with plain_node(site, home) as node:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{node.api.url}/openapi.json"]
        command += [f"--exclude-operation-id={name}" for name in sorted(ENDLESS)]
        env = {
            "PYTHONPATH": REPO / "tests/system",
            "PYTHONHASHSEED": "0",
            "NO_PROXY": "*",
            "REPLIES": replies,
            **node.client_env(),
        }
        run = subprocess.run(command, cwd=home, env=os.environ | env, timeout=PATIENCE)
        assert run.returncode == 0, node.log()

    # Or else the schemas of their replies were never put to the test.
    outcomes = [line.split() for line in replies.read_text().splitlines()]
    succeeded = {operation for operation, status in outcomes if status.startswith("2")}
    assert succeeded >= set(operation_ids(document)) - ENDLESS - REFUSED - {"getOpenApi"}
