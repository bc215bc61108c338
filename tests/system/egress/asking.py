"""Asking for something from inside a sandbox, and learning what was decided."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness.egress import audit_lines
from harness.processes import start
from harness.waiting import PATIENCE, eventually
from plugins.support import build_sample

DOORS = ("http", "connect", "socks")
HERE = Path(__file__).parent


@dataclass
class Answer:
    status: int  # Of the request, or else of its CONNECT. Without either, 0.
    text: str  # Heads included.

    def denied(self):
        assert self.status == 403, self
        return self.text


def curl(url, *options):
    """Even an address of loopback goes to the proxy, unless the options say otherwise."""
    report = ["--write-out", r"\n%{http_code} %{http_connect}"]
    limit = ["--max-time", str(PATIENCE // 10)]
    return ["curl", "-sSig", "--path-as-is", "--noproxy", "", *limit, *report, *options, url]


def fetch(box, url, *options):
    result = box.exec(curl(url, *options))
    text, _, codes = result["stdout"].rpartition("\n")
    of_request, of_connect = map(int, codes.split())
    return Answer(of_request or (of_connect if of_connect != 200 else 0), text + result["stderr"])


def fetch_later(box, url):
    start(box, curl(url))


def knock(box, port, hosts, doors=DOORS):
    """Sends each host as it is spelt through each door. The HTTP statuses, by host."""
    script = (HERE / "knock.py").read_text()
    return json.loads(box.output(["python3", "-c", script, json.dumps([port, hosts, doors])]))


def audited(node, box, count=1):
    """The sandbox's lines, once there are that many."""

    def enough():
        lines = [line for line in audit_lines(node) if line["sandbox"] == box.id]
        return lines if len(lines) >= count else None

    return eventually(enough, PATIENCE / 30)


def third_party(home, name, interface, **macros):
    """Its config entry. See third_party.c for what it does."""
    entry = build_sample(
        home, name, HERE / "third_party.c", NAME=name, PROVIDES=interface, **macros
    )
    return {"library": str(home / entry["library"])}


def asked_of(node, name):
    path = node.home / f"{name}.asked"
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]
