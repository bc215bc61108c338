"""The stream of what becomes of sandboxes."""

import json
import select
import subprocess
import time
from datetime import datetime

from harness.event_streams import Events
from harness.machines import kill_machines
from harness.waiting import eventually
from service.observing import journal_file, lines_with
from service.support import MICROVM, digest_of, tenant

# More than the node and the sockets hold for one reader.
EVENTS_BEHIND = 140


def test_each_way_of_beginning_and_ending_is_an_event(node, red):
    red.create().remove()
    with Events(red) as events:
        box = red.create(labels={"job": "x"})
        first = events.read_event()
        assert (first["type"], first["sandbox"]) == ("created", box.current())
        assert abs(datetime.fromisoformat(first["time"]).timestamp() - time.time()) < 60

        (child,) = box.fork()
        child.remove()
        assert events.take(2) == [("created", child.id), ("deleted", child.id)]

        brief = red.create(ttl_seconds=0.1)
        assert events.take(2) == [("created", brief.id), ("expired", brief.id)]

        kill_machines(node)
        last = events.read_event()
        assert (last["type"], last["sandbox"]["id"]) == ("lost", box.id)
        assert last["ran_seconds"] >= 0.1


def test_a_hibernation_and_a_wake_are_events_and_split_the_usage(node, red):
    with red.create(**MICROVM) as box, Events(red) as events:
        box.hibernate()
        box.output("true")
        assert events.take(2) == [("hibernated", box.id), ("woken", box.id)]

    lines = lines_with(journal_file(node, "usage"), count=2, sandbox_id=box.id)
    assert [line["ended_by"] for line in lines] == ["hibernated", "deleted"]


def test_a_tenant_hears_only_of_its_own_and_the_admin_of_all(node, red, blue):
    with Events(node.api) as admins, Events(red) as reds, Events(blue) as blues:
        made = [("created", api.create().id) for api in (red, node.api, blue, red)]
        assert admins.take(4) == made
        assert reds.take(2) == [made[0], made[3]]
        assert blues.take(1) == [made[2]]


def test_an_event_holds_no_token_and_no_variable(red):
    with Events(red) as events:
        box = red.create(env={"PASSWORD": "hush"})
        text = json.dumps(events.read_event())
    assert box.id in text
    assert box.record["token"] not in text and "hush" not in text


def test_a_stream_ends_with_the_cause_when_its_tenant_leaves(node, red):
    with Events(red) as events:
        node.dismiss("red")
        assert events.read_event()["error"]["code"] == "unauthenticated"
        assert events.response.read() == b""


def test_a_stream_ends_when_its_token_is_withdrawn(node, red):
    with Events(red) as events:
        node.reload(tenants=[tenant("red", token_sha256=digest_of("the next"))])
        assert events.read_event()["error"]["code"] == "unauthenticated"


def test_a_reader_that_falls_behind_is_told_and_holds_up_nobody(node, red):
    # A control character takes six bytes in JSON, so each event has some 90 KiB.
    labels = {f"label-{number}": "\x01" * 256 for number in range(60)}
    with Events(red) as stalled, Events(red) as prompt:
        for _ in range(EVENTS_BEHIND // 2):
            with red.create(labels=labels) as box:
                assert prompt.take(1) == [("created", box.id)]
            assert prompt.take(1) == [("deleted", box.id)]

        errors = (stalled.read_event().get("error") for _ in range(EVENTS_BEHIND))
        assert next(errors) is None
        assert "events were lost" in next(filter(None, errors))["message"]
        assert stalled.response.read() == b""


def test_the_command_line_prints_each_event_as_it_comes(node, red, blue):
    options = {"stdout": subprocess.PIPE}
    with node.site.popen(["events"], node.home, node.env_for(red), **options) as following:

        def has_printed():
            """Nothing says when it has subscribed."""
            for api in (blue, red):
                api.create().remove()
            return select.select([following.stdout], [], [], 0.2)[0]

        try:
            eventually(has_printed)
            event = json.loads(following.stdout.readline())
        finally:
            following.terminate()
    assert event["type"] in ("created", "deleted")
    assert event["sandbox"]["tenant"] == "red"
