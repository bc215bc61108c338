"""A thin MCP client of a node's `/mcp`, with the headers that each revision asks for."""

import itertools
import json
from contextlib import closing, contextmanager

from harness.mcp_client import MODERN, greeting, message, modern_meta

TAKES_BOTH = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def messages_in(response):
    """Of an `http.client` response, in either form, each as soon as it has come."""
    if response.headers["Content-Type"] != "text/event-stream":
        yield json.load(response)
        return

    for line in response:
        if line.startswith(b"data:"):
            yield json.loads(line.removeprefix(b"data:"))


class McpEndpoint:
    def __init__(self, api, revision=MODERN):
        self.api = api
        self.revision = revision
        self.session = None
        self._ids = itertools.count(1)

    def initialize(self):
        body = self.request_for("initialize", greeting(self.revision))
        reply = self.post(body, {"MCP-Protocol-Version": None})
        self.session = reply.headers["Mcp-Session-Id"]
        self.post(message("notifications/initialized")).ok(202)
        return reply.ok()["result"]

    def request_for(self, method, params=None, meta=None):
        meta = (modern_meta() if self.revision == MODERN else {}) | (meta or {})
        params = {**(params or {}), "_meta": meta} if meta else params
        return message(method, params, id=next(self._ids))

    def call_for(self, tool, /, progress_token=None, **arguments):
        meta = {} if progress_token is None else {"progressToken": progress_token}
        return self.request_for("tools/call", {"name": tool, "arguments": arguments}, meta)

    def headers_for(self, body, changes=None):
        """A None in `changes` leaves a header out."""
        headers = TAKES_BOTH | {"Mcp-Session-Id": self.session}
        if self.revision >= "2025-06-18":
            headers["MCP-Protocol-Version"] = self.revision
        if self.revision == MODERN and isinstance(body, dict):
            headers["Mcp-Method"] = body.get("method")
            headers["Mcp-Name"] = body.get("params", {}).get("name")

        headers |= changes or {}
        return {name: value for name, value in headers.items() if value is not None}

    def post(self, body, headers=None):
        """The whole HTTP reply. Bytes are sent as they are."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.api.request("POST", "/mcp", data, self.headers_for(body, headers))

    @contextmanager
    def posted(self, body, headers=None):
        """Gives the connection, with its reply unread. Leaving the block hangs up."""
        with closing(self.api.connect()) as connection:
            fields = self.api.headers() | self.headers_for(body, headers)
            connection.request("POST", "/mcp", json.dumps(body).encode(), fields)
            yield connection

    def exchange(self, body, headers=None):
        """The messages of the reply, of which the response is the last."""
        with self.posted(body, headers) as connection:
            return list(messages_in(connection.getresponse()))

    def request(self, method, params=None):
        return self.exchange(self.request_for(method, params))[-1]

    def tools(self):
        """By name."""
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def call(self, tool, /, **arguments):
        reply = self.exchange(self.call_for(tool, **arguments))[-1]
        assert "result" in reply, reply
        return reply["result"]
