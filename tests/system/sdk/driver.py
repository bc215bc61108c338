"""Speaks to a driver: a program that makes calls with the public API of one SDK.

A driver makes one client, with no arguments, at its first request. It answers requests in turn,
one JSON object a line on stdin and stdout, until stdin ends. Bytes are in base64.

request   op            an operationId of api/openapi.yaml; all else is optional
          id            the sandbox's id
          args          other path parameters, query parameters and body fields, by their HTTP names
          data          bytes to send: a body, or stdin
          timeout       seconds that the SDK gives the call
          cancel_after  seconds until the driver cancels it
reply     result        the typed result with the HTTP names; of operations.LISTS, all pages' items
          data          bytes received: a body, or stdout
          error_data    stderr
          error         in place of those: {code, message, retryable}. The code "incomplete" keeps
                        the result, if the SDK gives that.

A reply may leave out what is null, empty, false or 0. These operations differ:

any with `label`        takes "labels": {name: value}
createSandbox           also takes "idempotency_key"
callTool                takes "name" and "arguments"
pruneImages             ignores "unnamed", which an SDK always sends
pushFolder, pullFolder  the SDK's folder copies; they also take "local", a folder of the host
attachProcess           reads to the end, and its result has at least `outcome` and `exit_code`
watchFiles, followEvents
                        print {"ready": true}, {"event": ...} for each of the request's "count"
                        events, and then their reply
setPools                takes just one pool with "keep_others"
getMetrics              gives its text as `data`
joinTerminal            types `data`, and reads to the request's "until" text, or to the end
connectPort, connectLanguageServer
                        the same, but without "until" they close their own direction first
"""

import base64
import json
import os
import queue
import subprocess
import threading

from harness.processes import PROMPTLY
from harness.waiting import PATIENCE
from sdk.callers import Answer, Caller
from sdk.results import normal

BESIDE_ARGS = ("timeout", "cancel_after", "until")


class Driver(Caller):
    """Of the variables that find a node or a proxy, it gets only those in `env`."""

    def __init__(self, command, env):
        variables = {"PATH": os.environ["PATH"]} | {k: str(v) for k, v in env.items()}
        self.process = subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.lines = queue.SimpleQueue()
        self.is_busy = False
        threading.Thread(target=self.collect_lines, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.is_busy:
            self.process.kill()
        self.process.stdin.close()
        assert self.process.wait(PROMPTLY) == 0 or self.is_busy

    def ask(self, op, box=None, /, data=None, **args):
        extras = {name: args.pop(name) for name in BESIDE_ARGS if name in args}
        if data is not None:
            extras["data"] = base64.b64encode(data).decode()

        # The first create of a kind may have an image or a golden snapshot to build.
        self.send(op, box, args, **extras)
        return self.answer(self.receive(PATIENCE if op == "createSandbox" else PROMPTLY))

    def watch(self, box, change, count, **args):
        """Runs the shell line `change` once the watch is in place, and returns `count` events."""
        self.send("watchFiles", box, args, count=count)
        events, ending = self.receive_events(lambda: box.output(change))
        assert (len(events), ending) == (count, Answer())
        return events

    def follow(self, count, act=lambda: None):
        """Calls `act` once it follows. Returns up to `count` events, and the error if any."""
        self.send("followEvents", None, {}, count=count)
        events, ending = self.receive_events(act)
        return events, ending.error

    def receive_events(self, act):
        assert self.receive() == {"ready": True}
        act()

        events = []
        while "event" in (line := self.receive()):
            events.append(normal(line["event"]))
        return events, self.answer(line)

    def send(self, op, box, args, **extras):
        request = {"op": op, "args": args, **extras} | ({"id": box.id} if box else {})
        self.is_busy = True
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self, patience=PROMPTLY):
        try:
            line = self.lines.get(timeout=patience)
        except queue.Empty:
            raise AssertionError(f"the driver gave no answer in {patience} s") from None
        assert line, f"the driver ended with status {self.process.wait()}"
        return json.loads(line)

    def answer(self, reply):
        self.is_busy = False
        return Answer(
            result=normal(reply.get("result")) or None,
            data=base64.b64decode(reply.get("data") or ""),
            error_data=base64.b64decode(reply.get("error_data") or ""),
            error=normal(reply.get("error")),
        )

    def collect_lines(self):
        with self.process.stdout as output:
            for line in output:
                self.lines.put(line)
        self.lines.put(b"")


class LastingDriver:
    """Serves many scenarios. One that leaves it in the middle of a call costs the next nothing."""

    def __init__(self, start):
        self.start = start
        self.driver = None

    def get(self):
        if self.driver is not None and self.driver.is_busy:
            self.close()
        self.driver = self.driver or self.start()
        return self.driver

    def close(self):
        driver, self.driver = self.driver, None
        if driver is not None:
            driver.__exit__()
