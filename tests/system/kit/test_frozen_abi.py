"""abi_1/plugin.h is the header as first released. It must never be edited."""

import hashlib
import re
import shutil
from pathlib import Path

from harness.egress import allowing
from harness.projects import succeed
from harness.site import REPO
from kit.support import HOST, check, fetch, node_with

FROZEN = Path(__file__).with_name("abi_1") / "plugin.h"
DIGEST = "39a41e84a63e78bb16198d0cec58cd89439e7dbc18337044226fca2831754770"


def declarations(header):
    """Each struct and enum as its list of members, and the other lines under None."""
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    blocks = re.compile(r"typedef (?:struct|enum) (\w+) \{(.*?)\} \1;", re.DOTALL)
    members = {
        name: re.findall(r"\w+ = \d+|[^;=]+;", " ".join(body.split()))
        for name, body in blocks.findall(text)
    }
    return members, set(re.findall(r"^typedef .*;$", blocks.sub("", text), re.MULTILINE))


def test_the_copy_is_frozen():
    assert hashlib.sha256(FROZEN.read_bytes()).hexdigest() == DIGEST


def test_the_header_has_only_grown_at_the_ends():
    old_members, old_types = declarations(FROZEN)
    new_members, new_types = declarations(REPO / "api/plugin.h")
    assert len(old_members) == 6 and len(old_types) == 4

    assert old_types <= new_types
    for name, members in old_members.items():
        assert members and new_members[name][: len(members)] == members


def test_a_plugin_built_against_it_still_loads_and_works(site, home, origin):
    (home / "cloche/abi").mkdir(parents=True)
    shutil.copy(FROZEN, home / "cloche/abi")
    source = REPO / "examples/plugins/credentials/credentials.c"
    succeed("cc", "-shared", "-fPIC", "-I", home, source, "-o", home / "old.so")

    (home / "token").write_text("sesame")
    env = {"CREDENTIALS_DIRECTORY": home}
    assert check(site, home, home / "old.so", env=env)["failed"] == []

    binding = {"hosts": [HOST], "ports": [origin.port], "allow_plaintext": True}
    entries = {
        "old": {"library": str(home / "old.so")},
        "egress-proxy": {"secrets": {"api": {"provider": "old", "key": "token", **binding}}},
    }
    with node_with(site, home, entries, env=env) as node:
        assert fetch(node.api.create(egress=allowing(secrets=["api"])), origin) == "hello"
    assert origin.requests[-1].headers["Authorization"] == "Bearer sesame"
