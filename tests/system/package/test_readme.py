"""Every command of the README, in order, in one shell, as a reader would type them."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness.documents import code_blocks
from harness.mcp_client import greeting, message
from harness.site import BUILD, REPO
from harness.waiting import PATIENCE

PORT = 7070

# Where the README has the reader open another terminal, or use a program of their own.
PRELUDE = """
set -euo pipefail
leave() {
  [[ -v node ]] || return 0
  ./cloche ls --json | grep -oP '"id":"\\K\\w+' | xargs -r ./cloche rm
  kill "$node" && wait "$node"
}
trap leave EXIT

claude() {
  while [[ $1 != -- ]]; do shift; done
  "${@:2}" <<<"$MCP_REQUESTS"
}
"""
INSTEAD = {
    "tests/run": "test -x tests/run",
    "./cloche serve": "exec 3< <(exec ./cloche serve); node=$!; read -r _ <&3",
    './cloche shell "$id"': """./cloche shell "$id" <<<'echo in a $((6 * 7))nd shell'""",
}


def script():
    lines = "".join(code_blocks("README.md", "sh")).splitlines()
    typed = [INSTEAD.get(line.partition("  #")[0].strip(), line) for line in lines]
    assert set(INSTEAD.values()) <= set(typed)
    return "\n".join([PRELUDE, *typed, '.venv/bin/python -c "$PROGRAM"'])


def is_free(port):
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def test_they_all_work(site, home):
    if not is_free(PORT):
        pytest.skip(f"the README's node listens on the port {PORT}, which is taken")

    # What the commands make goes here, and not into the checkout.
    for name in ("cloche", "examples", "sdk", "tests"):
        (home / name).symlink_to(REPO / name)

    (program,) = code_blocks("README.md", "python")
    requests = [message("initialize", greeting("2025-11-25"), id=1), message("tools/list", id=2)]
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CLOCHE_", "XDG_"))
    }
    env |= {
        "HOME": home,
        "PATH": f"{Path(sys.executable).parent}:{env['PATH']}",
        "CLOCHE_BUILD_DIR": BUILD,
        "CLOCHE_CACHE_DIR": site.cache,
        "MCP_REQUESTS": "\n".join(map(json.dumps, requests)),
        "PROGRAM": program,
    }
    run = subprocess.run(
        ["bash", "-c", script()],
        cwd=home,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE,
    )
    assert run.returncode == 0, run.stdout + run.stderr

    (release,) = site.cache.glob("kernels/v2/*/release")
    assert run.stdout.startswith(f"42\n{release.read_text().strip()}\n")
    assert run.stdout.endswith("\n42\n\n")
    for sign in (
        '"execute_python"',
        '"stdout":"hello\\n"',
        "in a 42nd shell",
        "installed six",
        " 0 failed",
    ):
        assert sign in run.stdout
