"""Background processes and shell sessions, over HTTP."""

import base64
import json
from urllib.parse import urlencode

from harness.api import command_body
from harness.event_streams import EventStream
from harness.probes import count_processes
from harness.waiting import PATIENCE, eventually

# For an answer that takes no real work.
PROMPTLY = PATIENCE / 10

# A child, one in a session of its own, and an orphan that ignores polite signals.
TREE = "sleep 3000 & setsid sleep 3001 & (trap '' TERM HUP; setsid sleep 3002 &); echo up; wait"


def with_query(path, query):
    values = {name: json.dumps(v) if isinstance(v, bool) else v for name, v in query.items()}
    return f"{path}?{urlencode(values)}" if query else path


def until_sleepers(sandbox, count):
    eventually(lambda: count_processes(sandbox, "sleep") == count)


def list_processes(sandbox, **query):
    route = with_query(f"{sandbox.path}/processes", query)
    return sandbox.api.request("GET", route).ok()["processes"]


def try_start(sandbox, command, **options):
    return sandbox.api.request("POST", f"{sandbox.path}/processes", command_body(command, options))


def start(sandbox, command, **options):
    return Process(sandbox, try_start(sandbox, command, **options).ok(201))


def open_session(sandbox, **spec):
    return Session(sandbox, sandbox.api.request("POST", f"{sandbox.path}/sessions", spec).ok(201))


class Process:
    def __init__(self, sandbox, record):
        self.sandbox = sandbox
        self.record = record
        self.id = record["id"]
        self.path = f"{sandbox.path}/processes/{self.id}"

    def request(self, method, route="", body=None, **query):
        return self.sandbox.api.request(method, with_query(self.path + route, query), body)

    def get(self):
        return self.request("GET").ok()

    def remove(self):
        self.request("DELETE").ok(204)

    def signal(self, name):
        return self.request("POST", "/signal", {"signal": name})

    def log(self, **query):
        return self.request("GET", "/logs", **query).ok()

    def write(self, data, **query):
        return self.request("POST", "/stdin", data, **query)

    def attach(self, **query):
        return Attachment(self, query)

    def first_line(self):
        with self.attach() as attachment:
            return attachment.read_line()

    def wait(self):
        """Its record, once it has ended."""
        with self.attach() as attachment:
            return attachment.finish()

    def until_forgotten(self):
        eventually(lambda: self.request("GET").status == 404)


class Attachment(EventStream):
    """`stdout` and `stderr` hold what has not been taken."""

    def __init__(self, process, query):
        super().__init__(process.sandbox.api, with_query(f"{process.path}/attach", query))
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.ended = None
        self.opening = self.next_event()

    def next_event(self):
        assert self.ended is None, (self.ended, self.stdout[-200:], self.stderr[-200:])
        event = self.read_event()
        assert "error" not in event, event

        self.stdout += base64.b64decode(event.get("stdout", ""))
        self.stderr += base64.b64decode(event.get("stderr", ""))
        self.next_offset = event["next_offset"]
        self.ended = event.get("process")
        return event

    def read(self, size):
        while len(self.stdout) < size:
            self.next_event()
        taken, self.stdout = bytes(self.stdout[:size]), self.stdout[size:]
        return taken

    def read_line(self):
        while b"\n" not in self.stdout:
            self.next_event()
        return self.read(self.stdout.index(b"\n") + 1).decode().rstrip("\n")

    def finish(self):
        while self.ended is None:
            self.next_event()
        return self.ended


class Session(Process):
    def __init__(self, sandbox, record):
        super().__init__(sandbox, record)
        self.session_path = f"{sandbox.path}/sessions/{self.id}"

    def try_run(self, command, timeout_seconds=PROMPTLY):
        body = {"command": command, "timeout_seconds": timeout_seconds}
        return self.sandbox.api.request("POST", f"{self.session_path}/exec", body)

    def run(self, command, **options):
        return self.try_run(command, **options).ok()

    def output(self, command):
        """The stdout of a command that must succeed quietly, and leave the session open."""
        result = self.run(command)
        assert (result["outcome"], result["exit_code"]) == ("exited", 0), result
        assert (result["stderr"], result["session_ended"]) == ("", False), result
        return result["stdout"]
