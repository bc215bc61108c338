"""Reading what a node says of itself: metrics, logs and journals."""

import json
import re
import secrets
import subprocess

from harness.waiting import eventually

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def complaints(promtool, text):
    """What it finds wrong with the form or the names of these metrics."""
    result = subprocess.run([promtool, "check", "metrics"], input=text, capture_output=True)
    said = (result.stdout + result.stderr).decode()
    assert said or result.returncode == 0
    return said


class Scrape:
    def __init__(self, api):
        reply = api.request("GET", "/metrics")
        assert reply.status == 200, reply.body
        self.text = reply.body

        lines = (line for line in self.text.decode().split("\n") if line and line[0] != "#")
        self.samples = [
            (name, dict(LABEL.findall(labels or "")), float(value))
            for name, labels, value in (SAMPLE.fullmatch(line).groups() for line in lines)
        ]

    def series(self, name, /, **labels):
        """The labels and the value of each that has at least these labels."""
        return [
            (own, value)
            for found, own, value in self.samples
            if found == f"cloche_{name}" and labels.items() <= own.items()
        ]

    def value(self, name, /, **labels):
        ((_, value),) = self.series(name, **labels)
        return value


def objects_in(path):
    """Of its lines that are whole. Each must be valid UTF-8, and JSON."""
    return [json.loads(line.decode()) for line in path.read_bytes().split(b"\n")[:-1]]


def journal_file(node, name):
    return node.data_dir / f"plugins/journal/{name}.jsonl"


def lines_with(path, count=1, **fields):
    """Those that have these fields, once there are that many."""

    def enough():
        found = [line for line in objects_in(path) if fields.items() <= line.items()]
        return found if len(found) >= count else None

    return eventually(enough)


def tagged(api, method, path, body=None):
    """Makes a request with an id of its own, and returns that and the reply."""
    request_id = secrets.token_hex(8)
    return request_id, api.request(method, path, body, {"X-Request-Id": request_id})
