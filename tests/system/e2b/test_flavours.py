"""One scenario, through each SDK but the newest sync one, which the other modules use."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from harness.waiting import PATIENCE
from mcp_server.javascript import fetch_node, hosts_node

from .packages import HERE, javascript_packages, python_packages

FLAVOURS = ["newest async", "older sync", "older async", "newest javascript", "older javascript"]

EXPECTED = {
    "info": ["running", {"job": "a b&c"}, 10, True],
    "listing": True,
    "commands": ["user /home/user teal large\n", "é\n", 3, "/root\n"],
    "background": [[["-l", "-c", "cat"]], "typed", False],
    "terminal": True,
    "files": [
        True,
        [True, False],
        [["c", "file", "user"], ["data", "file", "user"], ["folder", "dir", "user"]],
        1 << 20,
    ],
    "watch": [["create", "inner/new"], ["write", "inner/new"]],
    "signed_urls": "sent",
    "code": ["42", ["größe\n"], "<hr>", "NameError"],
    "snapshots": ["kept", True],
    "metrics": [True],
    "network": ["a.example.test"],
    "refusals": True,
    "kill": [True, False, False],
}


def javascript_command(age, cache, folder):
    """Node looks for packages beside the script, so it is copied."""
    node = hosts_node() or fetch_node(cache)
    (folder / "node_modules").symlink_to(javascript_packages(age, node, cache))
    return [node, shutil.copy(HERE / "scenario.mjs", folder)]


@pytest.fixture(scope="module", params=FLAVOURS)
def seen(request, site, node, tls_node, tunnel, authority, tmp_path_factory):
    age, kind = request.param.split()
    cache, folder = site.own(site.cache), tmp_path_factory.mktemp("scenario")
    env = os.environ | node.sdk_env()

    if kind == "javascript":
        command = javascript_command(age, cache, folder)
    else:
        command = [sys.executable, "-P", "-S", HERE / "scenario.py", kind]
        env["PYTHONPATH"] = str(python_packages(age, cache))

        # Its run_code ignores E2B_SANDBOX_URL: only the name 49999-ID.DOMAIN routes it.
        if age == "older":
            command.append(tunnel.url)
            env |= tls_node.sdk_env() | {"SSL_CERT_FILE": str(authority.pem)}

    ended = subprocess.run(command, env=env, stdout=subprocess.PIPE, timeout=PATIENCE, check=True)
    return dict(json.loads(line) for line in ended.stdout.splitlines())


@pytest.mark.parametrize("step", EXPECTED)
def test_a_step(seen, step):
    assert seen[step] == EXPECTED[step], seen[step]
