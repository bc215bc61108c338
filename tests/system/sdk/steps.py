"""What a relay can do with a request, in place of passing it and its reply on."""

import json
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode, urlsplit

from harness.api import Reply
from sdk.relay import json_reply


def lose_reply(exchange):
    """The node does the work, and the connection breaks before a byte of its reply."""
    exchange.forward()
    exchange.close_connection = True


def stall(exchange):
    """Nothing happens until the client hangs up."""
    exchange.rfile.read()
    exchange.close_connection = True


def break_off(exchange):
    """Half of the reply arrives. One of events stops at the end of a line."""
    reply = exchange.forward()
    half = reply.body[: len(reply.body) // 2]
    if reply.headers["Content-Type"] == "application/x-ndjson":
        half = reply.body[: reply.body.index(b"\n") + 1]
    exchange.send(replace(reply, body=half), is_whole=False)


def answer(status, value, headers=None):
    """The node never sees the request."""
    return lambda exchange: exchange.send(json_reply(status, value, headers))


def stream(*events):
    """Answers with these lines, and ends. The node never sees the request."""
    body = b"".join(json.dumps(event).encode() + b"\n" for event in events)
    headers = {"Content-Type": "application/x-ndjson", "Transfer-Encoding": "chunked"}
    return lambda exchange: exchange.send(Reply(200, headers, body))


def refuse(status, code, retryable=False, headers=None):
    error = {"code": code, "message": f"refused with {code}", "retryable": retryable}
    return answer(status, {"error": error}, headers)


def rewrite(change):
    """`change` takes the reply's body, and gives another."""

    def step(exchange):
        reply = exchange.forward()
        exchange.send(replace(reply, body=change(reply.body)))

    return step


def add_fields(**fields):
    """To a JSON reply, or to each line of a stream of events."""

    def change(body):
        return b"".join(
            json.dumps(json.loads(line) | fields).encode() + b"\n" for line in body.splitlines()
        )

    return rewrite(change)


def shrink_page(size):
    def step(exchange):
        target = urlsplit(exchange.asked.target)
        query = [pair for pair in parse_qsl(target.query) if pair[0] != "limit"]
        shrunk = urlencode([*query, ("limit", size)])
        exchange.send(exchange.forward(f"{target.path}?{shrunk}"))

    return step
