"""Runs scenario.py and scenario.mjs, and says what each of their steps should see."""

import json
import os
import shutil
import subprocess
import sys

from harness.waiting import PATIENCE
from mcp_server.javascript import fetch_node, hosts_node

from .packages import HERE, javascript_packages, python_packages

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


def play(command, env):
    """What each step saw, by its name."""
    ended = subprocess.run(
        command, env=os.environ | env, stdout=subprocess.PIPE, timeout=PATIENCE, check=True
    )
    return dict(json.loads(line) for line in ended.stdout.splitlines())


def play_in_python(age, cache, env, *arguments):
    command = [sys.executable, "-P", "-S", HERE / "scenario.py", *arguments]
    return play(command, env | {"PYTHONPATH": str(python_packages(age, cache))})


def play_in_javascript(age, cache, env, folder):
    """Node looks for packages beside the script, so it is copied."""
    node = hosts_node() or fetch_node(cache)
    (folder / "node_modules").symlink_to(javascript_packages(age, node, cache))
    return play([node, shutil.copy(HERE / "scenario.mjs", folder)], env)
