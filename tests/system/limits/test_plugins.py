"""Limits that take a third party's plugin to reach. See scripted.c."""

import json
from pathlib import Path

from egress.asking import fetch
from harness.egress import egress_node, reaching
from harness.mcp_client import McpServer
from limits.support import HOST
from mcp_server.support import config
from plugins.support import build_sample


def script(home, **replies):
    for method, reply in replies.items():
        (home / f"{method}.json").write_text(json.dumps(reply))


def scripted(home, interface):
    script(home, start={}, ready={}, stop={})
    source = Path(__file__).with_name("scripted.c")
    return {"scripted": build_sample(home, "scripted", source, PROVIDES=interface)}


def test_a_policys_reason(site, home, origin):
    proxy = reaching(HOST, policies={"scripted": {"timeout_seconds": 30}})
    plugins = scripted(home, "egress-policy/1")
    most = "!".rjust(300, "x")

    with egress_node(site, home, proxy, plugins=plugins) as node, node.api.create() as box:
        for reason in (most, most + "!"):
            script(home, decide={"verdict": "deny", "reason": reason})
            refusal = fetch(box, origin.url(HOST)).denied()
            assert (most in refusal, "!!" in refusal) == (True, False)


def test_calls_under_way(site, home):
    tool = {"name": "hang", "description": "It never ends.", "input_schema": {"type": "object"}}
    script(home, list={"tools": [tool]})

    with McpServer(site, home, config=config(**scripted(home, "tools/1"))) as server:
        *held, beyond = (server.begin_call("hang") for _ in range(4097))
        refusal = server.receive()
        assert refusal["id"] == beyond
        assert "too many calls" in refusal["error"]["message"]
        for call in held:
            server.cancel(call)
    assert len(server.lines) == 1
