"""The node serves a description of its API, and keeps to it."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
import schemathesis
from harness import oci
from harness.machines import plain_config, plain_node
from harness.node import Node
from harness.site import REPO
from harness.waiting import PATIENCE

# Their replies never end.
ENDLESS = {
    "followEvents",
    "attachProcess",
    "watchFiles",
    "joinTerminal",
    "connectPort",
    "connectLanguageServer",
}

# These would leave the node refusing creates, or starting thousands of sandboxes.
DISRUPTIVE = {"drainNode", "setPools"}

# A full node's 503 would count as a server's error.
ROOM_FOR_ANY = {"max_memory_mb": 1 << 24}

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


def operations(document):
    items = document["paths"].values()
    return [item[verb] for item in items for verb in item if verb != "parameters"]


def operation_ids(document):
    return [one["operationId"] for one in operations(document)]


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


def fuzz(node, *selection):
    """Returns the operations that succeeded. Only their replies' schemas were put to the test."""
    (node.home / "schemathesis.toml").write_text(SETTINGS)
    replies = node.home / "replies"

    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{node.api.url}/openapi.json"]
    env = {
        "PYTHONPATH": REPO / "tests/system",
        "PYTHONHASHSEED": "0",
        "NO_PROXY": "*",
        "REPLIES": replies,
        **node.client_env(),
    }
    command += selection
    run = subprocess.run(command, cwd=node.home, env=os.environ | env, timeout=PATIENCE)
    assert run.returncode == 0, node.log()

    outcomes = [line.split() for line in replies.read_text().splitlines()]
    return {operation for operation, status in outcomes if status.startswith("2")}


def image_operations(document):
    return {one["operationId"] for one in operations(document) if "images" in one["tags"]}


def test_generated_requests_get_only_the_replies_described(site, home, document):
    left_out = ENDLESS | DISRUPTIVE | image_operations(document)
    with plain_node(site, home, ROOM_FOR_ANY) as node:
        succeeded = fuzz(node, *(f"--exclude-operation-id={name}" for name in sorted(left_out)))
    assert succeeded >= set(operation_ids(document)) - left_out - REFUSED - {"getOpenApi"}


def test_generated_requests_about_images_get_only_the_replies_described(site, home, document):
    """They replace and remove images, so this node shares its cache with no other."""
    # Should one slip past the hooks, it still reaches no registry.
    tripwire = home / "bin/skopeo"
    tripwire.parent.mkdir()
    tripwire.write_text('#!/bin/sh\necho "$@" >>"$0.calls"; exit 1\n')
    tripwire.chmod(0o755)

    config = plain_config()
    config["defaults"]["image"] = "default"
    env = {"PATH": f"{tripwire.parent}:{os.environ['PATH']}"}
    with Node(replace(site, cache=home / "cache"), home, config, env) as node:
        oci.load(node.api, "default", oci.marked("default"))
        assert fuzz(node, "--include-tag=images") == image_operations(document)
    assert not tripwire.with_suffix(".calls").exists()
