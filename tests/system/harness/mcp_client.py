"""A thin MCP client of `cloche mcp` that shares no code with the product or the official SDKs."""

import itertools
import json
import queue
import subprocess
import threading

from harness.waiting import PATIENCE

MODERN = "2026-07-28"
INITIALIZE_ERA = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
CLIENT_INFO = {"name": "cloche-tests", "version": "1"}


def message(method, params=None, **members):
    """A notification, unless it is given an `id`."""
    given = {} if params is None else {"params": params}
    return {"jsonrpc": "2.0", **members, "method": method, **given}


def modern_meta(revision=MODERN):
    """What each request says of itself, now that there is no handshake."""
    return {
        "io.modelcontextprotocol/protocolVersion": revision,
        "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
        "io.modelcontextprotocol/clientCapabilities": {},
    }


def greeting(revision):
    """The parameters of `initialize`."""
    return {"protocolVersion": revision, "capabilities": {}, "clientInfo": CLIENT_INFO}


def text_of(result):
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


def success(result):
    """The structured content of a call that must have worked."""
    assert not result.get("isError"), result
    return result["structuredContent"]


def failure(result):
    """The text of a call that must have failed."""
    assert result.get("isError") is True, result
    return text_of(result)


class McpServer:
    """`cloche mcp FLAGS`. Leaving the `with` block closes its stdin, and expects a clean exit.

    With a `revision` of None, the test does its own handshake. `config` is the node's, as a dict.
    """

    def __init__(self, site, home, *flags, revision=MODERN, config=None, env=None):
        self.site = site
        self.home = site.own(home)
        self.flags = list(flags)
        self.revision = revision
        self.env = env
        self.process = None
        self.lines = []  # All of stdout so far.
        self.notifications = []  # Those that were passed over on the way to a reply.

        self._ids = itertools.count(1)
        self._arrivals = queue.SimpleQueue()
        self._replies = {}
        self._reader = threading.Thread(target=self._read, daemon=True)

        if config is not None:
            path = home / "mcp-config.json"
            path.write_text(json.dumps(config))
            path.chmod(0o644)
            self.flags += ["--config", path]

    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with (self.home / "mcp.log").open("ab") as log:
            arguments = ["mcp", *self.flags]
            self.process = self.site.popen(arguments, self.home, self.env, stderr=log, **pipes)
        self._reader.start()

        if self.revision in INITIALIZE_ERA:
            self.initialize(self.revision)
        return self

    def __exit__(self, error, *_):
        was_running = self.process.poll() is None
        try:
            status = self.close()
        finally:
            self.process.kill()
        assert error or not was_running or status == 0, self.log()

    def close(self):
        """Ends stdin, and returns the exit status once all of stdout is in `lines`."""
        self.process.stdin.close()
        status = self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        return status

    def log(self):
        """Its stderr."""
        return (self.home / "mcp.log").read_text(errors="replace")

    def send(self, content):
        """Bytes are sent as they are, and anything else as a line of JSON."""
        line = content if isinstance(content, bytes) else json.dumps(content).encode() + b"\n"
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def receive(self):
        """The next message, of whatever kind."""
        line = self._arrivals.get(timeout=PATIENCE)
        assert line, f"the server has closed its stdout: {self.log()}"
        return json.loads(line)

    def notify(self, method, params=None):
        self.send(message(method, params))

    def begin(self, method, params=None, meta=None):
        """Sends a request, and returns its id."""
        meta = (modern_meta() if self.revision == MODERN else {}) | (meta or {})
        if meta:
            params = {**(params or {}), "_meta": meta}

        request_id = next(self._ids)
        self.send(message(method, params, id=request_id))
        return request_id

    def begin_call(self, tool, /, progress_token=None, **arguments):
        meta = {} if progress_token is None else {"progressToken": progress_token}
        return self.begin("tools/call", {"name": tool, "arguments": arguments}, meta)

    def cancel(self, request_id):
        self.notify("notifications/cancelled", {"requestId": request_id})

    def reply(self, request_id):
        """The whole reply to a request. Replies to others are kept for later."""
        while request_id not in self._replies:
            self._take_one()
        return self._replies.pop(request_id)

    def result(self, request_id):
        reply = self.reply(request_id)
        assert "result" in reply, reply
        return reply["result"]

    def progress(self, token, saying=""):
        """The parameters of the first report for `token` whose message has `saying` in it."""
        for seen in itertools.count():
            while seen == len(self.notifications):
                self._take_one()
            params = self.notifications[seen].get("params", {})
            if params.get("progressToken") == token and saying in params.get("message", ""):
                return params

    def request(self, method, params=None):
        return self.reply(self.begin(method, params))

    def initialize(self, revision):
        result = self.result(self.begin("initialize", greeting(revision)))
        self.notify("notifications/initialized")
        return result

    def tools(self):
        """By name."""
        return {tool["name"]: tool for tool in self.result(self.begin("tools/list"))["tools"]}

    def call(self, tool, /, **arguments):
        return self.result(self.begin_call(tool, **arguments))

    def _take_one(self):
        received = self.receive()
        if "method" in received:
            self.notifications.append(received)
        else:
            self._replies[received.get("id")] = received

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self.lines.append(line)
                self._arrivals.put(line)
        self._arrivals.put(b"")
