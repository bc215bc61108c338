"""What Cloche does not offer says so, where an SDK's user will read it."""

import pytest

from .nodes import OPEN
from .support import refusal

SAYS_SO = "501.*does not support.*docs/e2b.md"

CREATES = {
    "mcp": {"mcp": {"fetch": {}}},
    "iam": {"iam": {"tokens": {"api": {"audience": "example.com", "token_type": "JWT-SVID"}}}},
    "retention": {"lifecycle": {"paused_retention": 3600}},
    "rules": {"network": {"rules": {OPEN: [{"transform": {"headers": {"A": "1"}}}]}}},
    "egress_proxy": {"network": {"egress_proxy": {"address": "127.0.0.1:1"}}},
    "dns_servers": {"network": {"dns_servers": ["127.0.0.1"]}},
    "https_ports": {"network": {"https_ports": [8443]}},
    "mask_request_host": {"network": {"mask_request_host": "localhost"}},
    "an allowed range": {"network": {"allow_out": ["127.0.0.0/8"]}},
    "a denied range": {"network": {"deny_out": ["127.0.0.0/8"]}},
}

CALLS = {
    "build": lambda e2b, _: e2b.Template.build(e2b.Template().from_template("base"), "mine"),
    "templates": lambda e2b, _: e2b.Template.list().next_items(),
    "alias": lambda e2b, _: e2b.Template.exists("base"),
    "tags": lambda e2b, _: e2b.Template.assign_tags("base", ["new"]),
    "tag removal": lambda e2b, _: e2b.Template.remove_tags("base", ["new"]),
    "new volume": lambda e2b, _: e2b.Volume.create("mine"),
    "volumes": lambda e2b, _: e2b.Volume.list(),
    "secret": lambda e2b, _: e2b.Secret.create("mine", "value"),
    "retention": lambda _, box: box.set_paused_retention(3600),
    "network": lambda _, box: box.update_network({"dns_servers": ["127.0.0.1"]}),
    "file metadata": lambda _, box: box.files.write("note", "text", metadata={"a": "1"}),
}


@pytest.mark.parametrize("options", CREATES.values(), ids=CREATES)
def test_a_create_that_needs_it_makes_nothing(e2b, node, options):
    with pytest.raises(e2b.SandboxException, match=SAYS_SO):
        e2b.Sandbox.create(**options)
    assert node.api.all("sandboxes") == []


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_call_is_refused(e2b, box, call):
    kinds = (e2b.SandboxException, e2b.BuildException, e2b.VolumeException, e2b.SecretException)
    with pytest.raises(kinds, match=SAYS_SO):
        call(e2b, box)


def test_logs_are_refused(node, box):
    path = f"/sandboxes/{box.sandbox_id}/logs"
    assert "logs" in refusal(node.request("GET", path, headers={"X-API-Key": node.key()}), 501)
