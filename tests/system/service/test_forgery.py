"""No text of a caller's makes a line of its own in a log, a journal, the events or the metrics."""

import json
import re
from contextlib import contextmanager
from urllib.parse import quote

from api.wire import ask, head
from harness.egress import allowing
from harness.event_streams import Events
from service.observing import (
    Scrape,
    complaints,
    journal_file,
    lines_with,
    objects_in,
    tagged,
)

FORGERY = 'x"}\n{"forged":1}\r\nforged 1\rforged\x1b[2J\x85\u2028\\'
FORGED_ID = '","forged":"1\\'

# Where the journal cuts a name short, this has half a character.
LONG_NAME = "x" + "é" * 200


def misbehave(node, api):
    """Puts the text wherever a caller can. It returns once all of that is written down."""
    with api.create(labels={"note": FORGERY}, env={"NOTE": FORGERY}) as box:
        box.try_exec([FORGERY])
        box.get(FORGERY)
        for kind in ("checkpoints", "templates", "images"):
            box.post(kind, name=FORGERY)

    for field in ("image", "backend", "template", "checkpoint", FORGERY):
        api.try_create(**{field: FORGERY})
    api.try_create(labels={FORGERY: "x"})
    api.try_create(egress=allowing(FORGERY, secrets=[FORGERY]))
    api.request("POST", "/v1/volumes", {"name": FORGERY})
    api.request("POST", "/mcp", {"jsonrpc": "2.0", "id": FORGERY, "method": FORGERY})
    api.request("POST", f"/v1/tools/{quote(FORGERY)}", {})
    for kind in ("sandboxes", "checkpoints", "templates", "volumes", "images"):
        api.get(kind, FORGERY)
        api.get(kind, LONG_NAME)
    api.request("GET", "/v1/sandboxes", None, {"X-Request-Id": FORGED_ID})

    for raw in (b'/"}{"forged":1}\\', b"/v1/sandboxes/\xff\xc3", b"/v1/sandboxes/%ff", b"/\x1b[2J"):
        ask(api, head(api, "GET", "TARGET").replace(b"TARGET", raw))

    last, _ = tagged(api, "GET", "/v1/sandboxes")
    lines_with(journal_file(node, "audit"), request_id=last)
    return box


@contextmanager
def logging(node, form):
    """Gives a list, which has the block's lines when that ends."""
    node.reload(log_format=form, log_level="debug")
    file, lines = node.home / "node.log", []
    earlier = file.stat().st_size
    yield lines
    lines += file.read_bytes()[earlier:].decode().split("\n")[:-1]


def test_not_in_a_json_log(node, red):
    with logging(node, "json") as lines:
        misbehave(node, red)

    parsed = [json.loads(line) for line in lines]
    assert all("forged" not in one and "level" in one for one in parsed)
    assert FORGED_ID in [one.get("request_id") for one in parsed]
    assert f"/v1/tools/{quote(FORGERY)}" in [one.get("path") for one in parsed]


def test_not_in_a_text_log(node, red):
    with logging(node, "text") as lines:
        misbehave(node, red)

    assert any("forged" in line for line in lines)
    for line in lines:
        assert re.match(r"\d{4}-\d\d-\d\dT|    ", line), line
        assert not re.search(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", line), line


def test_not_in_the_journals(node, red):
    box = misbehave(node, red)
    audit = objects_in(journal_file(node, "audit"))
    assert all("forged" not in line and "operation" in line for line in audit)
    assert FORGERY in [line.get("sandbox_id") for line in audit]
    assert FORGERY in [line.get("name") for line in audit]
    assert FORGED_ID in [line.get("request_id") for line in audit]

    cut = [line["name"] for line in audit if line.get("name", "").startswith(LONG_NAME[:100])]
    assert cut and all(len(name) < len(LONG_NAME) for name in cut)

    (usage,) = lines_with(journal_file(node, "usage"), sandbox_id=box.id)
    assert usage["labels"] == {"note": FORGERY}


def test_not_in_the_events(node, red):
    with Events(node.api) as events:
        box = misbehave(node, red)
        assert events.read_event()["sandbox"]["labels"] == {"note": FORGERY}
        assert events.take(1) == [("deleted", box.id)]


def test_not_in_the_metrics_which_hold_no_such_text_at_all(node, red, promtool):
    misbehave(node, red)
    text = Scrape(node.api).text
    assert b"forged" not in text and b"\xc3" not in text
    assert complaints(promtool, text) == ""


def test_the_name_in_a_pool_is_escaped(node, promtool):
    node.api.request("PUT", "/v1/pools", {"pools": [{"image": FORGERY, "warm": 1}]}).ok()
    metrics = Scrape(node.api)
    table = node.cli("top").stdout
    node.api.request("PUT", "/v1/pools", {"pools": []}).ok()

    assert complaints(promtool, metrics.text) == ""
    assert all(name.startswith("cloche_") for name, _, _ in metrics.samples)
    assert b"forged" in table and not re.search(rb'[\x1b\r]|^(\{"|forged)', table, re.MULTILINE)
