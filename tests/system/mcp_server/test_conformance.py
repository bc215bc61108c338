"""The official conformance suite. Each scenario passes, or inapplicable.toml says why it cannot."""

import functools
import json
import re
import socket
import subprocess
import threading
import tomllib
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness.origins import Listener
from harness.waiting import PATIENCE

INAPPLICABLE = tomllib.loads(Path(__file__).with_name("inapplicable.toml").read_text())
REVISIONS = ["2026-07-28", "2025-11-25"]

each_revision = pytest.mark.parametrize("revision", REVISIONS)


def pass_on(read, sink):
    with suppress(OSError):
        while piece := read(1 << 16):
            sink.sendall(piece)
        sink.shutdown(socket.SHUT_WR)


def forward_with_token(api, client):
    """The suite cannot send a token. Each connection has one request, otherwise left as it is."""
    address = urlsplit(api.url)
    with (
        client.makefile("rb") as request,
        socket.create_connection((address.hostname, address.port)) as node,
    ):
        head = []
        while (line := request.readline()).strip():
            if not line.lower().startswith(b"connection:"):
                head.append(line)
        head.append(f"Authorization: Bearer {api.token}\r\nConnection: close\r\n\r\n".encode())
        node.sendall(b"".join(head))

        body = threading.Thread(target=pass_on, args=[request.read1, node])
        body.start()
        pass_on(node.recv, client)
        body.join()


@pytest.fixture(scope="module")
def scenarios(javascript):
    """The revisions that each is for, or ["extension"]."""
    listing = subprocess.check_output(javascript.conformance("list", "--server"), text=True)
    return {name: tags.split(",") for name, tags in re.findall(r"- (\S+) \[(.*)\]", listing)}


@pytest.fixture(scope="module")
def checks_of(javascript, canned_node, new_home):
    """Runs the suite once for a revision, and gives each scenario's checks."""

    @functools.cache
    def run(revision):
        results = new_home()
        with Listener(functools.partial(forward_with_token, canned_node.api)) as proxy:
            choice = ["--suite", "all", "--spec-version", revision]
            target = ["--url", f"http://127.0.0.1:{proxy.port}/mcp", "--output-dir", results]
            command = javascript.conformance("server", *choice, *target)
            subprocess.run(command, cwd=results, timeout=PATIENCE, check=False)

        named = re.compile(r"server-(.+)-\d{4}-\d\d-\d\dT.*")
        return {
            named.fullmatch(file.parent.name)[1]: json.loads(file.read_text())
            for file in results.glob("*/checks.json")
        }

    return run


def faults_in(checks):
    return {
        check["id"]: check.get("errorMessage", check["description"])
        for check in checks
        if check["status"] in ("FAILURE", "WARNING")
    }


def has_passed(checks):
    return not faults_in(checks) and any(check["status"] == "SUCCESS" for check in checks)


@each_revision
def test_every_scenario_passes_or_is_listed(scenarios, checks_of, revision):
    due = {name for name, tags in scenarios.items() if revision in tags or "extension" in tags}
    due -= INAPPLICABLE["scenarios"].keys()
    assert "tools-list" in due

    unmet = {}
    for name in due:
        excused = INAPPLICABLE["checks"].get(name, {})
        checks = [one for one in checks_of(revision).get(name, []) if one["id"] not in excused]
        if not has_passed(checks):
            unmet[name] = faults_in(checks) or "nothing was checked"
    assert not unmet, json.dumps(unmet, indent=2)


def test_nothing_is_listed_that_passes_or_does_not_exist(scenarios, checks_of):
    assert INAPPLICABLE["scenarios"].keys() <= scenarios.keys()

    runs = [run for revision in REVISIONS for run in checks_of(revision).items()]
    assert not {name for name, checks in runs if has_passed(checks)} & {*INAPPLICABLE["scenarios"]}

    faults = {(name, check) for name, checks in runs for check in faults_in(checks)}
    excused = {(name, check) for name, checks in INAPPLICABLE["checks"].items() for check in checks}
    assert excused <= faults
