"""Kept-alive connections, retries, limits and replies of a newer node, through the relay."""

import socket
from itertools import pairwise

import pytest
from harness.archives import plant
from sdk.results import column, holds
from sdk.steps import add_fields, break_off, lose_reply, refuse, rewrite, shrink_page, stall

BUSY = refuse(503, "no_capacity", retryable=True)


def pauses(requests):
    return [later.time - earlier.time for earlier, later in pairwise(requests)]


def keys(relay):
    return [request.headers["Idempotency-Key"] for request in relay.seen("createSandbox")]


def test_calls_share_one_connection(relayed, relay, box):
    relayed.call("getInfo")
    relay.reset()

    for _ in range(2):
        relayed.call("exec", box, argv=["true"])
        relayed.call("writeFile", box, path="note", data=b"text")
        relayed.read("readFile", box, path="note")
        relayed.call("removeFile", box, path="note")
        relayed.fail("statFile", box, path="note")
    assert (relay.accepted, len(relay.requests)) == (0, 10)


def test_a_connection_that_was_closed_while_idle_costs_nothing(relayed, relay, box):
    relayed.call("getInfo")
    relay.requests[0].connection.shutdown(socket.SHUT_RDWR)
    box.output("touch log")

    relayed.call("exec", box, command="echo ran >>log")
    assert box.get("log").body == b"ran\n"


def test_a_create_whose_reply_is_lost_makes_one_sandbox(relayed, relay, http, labels):
    relay.plan("createSandbox", lose_reply, break_off)
    made = relayed.call("createSandbox", labels=labels)
    assert column(http.call("listSandboxes", labels=labels), "id") == [made["id"]]
    assert made["token"]

    assert relayed.call("createSandbox", labels=labels)["id"] != made["id"]
    *tries, next_create = keys(relay)
    assert tries == [tries[0]] * 3 and next_create != tries[0]


def test_a_delete_whose_reply_is_lost_succeeds(relayed, relay, own_box):
    relay.plan("deleteSandbox", lose_reply)
    relayed.call("deleteSandbox", own_box)
    assert len(relay.seen("deleteSandbox")) == 2


def test_a_get_whose_reply_is_lost_is_tried_three_times(relayed, relay, box):
    plant(box, {"note": b"text"})
    relay.plan("readFile", lose_reply)
    assert relayed.read("readFile", box, path="note") == b"text"

    relay.plan("getSandbox", *[lose_reply] * 9)
    assert relayed.fail("getSandbox", box)["code"] == "unreachable"
    assert len(relay.seen("getSandbox")) == 3


@pytest.mark.parametrize("op", ["exec", "execStream", "startProcess"])
def test_a_command_whose_reply_is_lost_is_not_repeated(relayed, relay, box, op):
    # HTTP libraries are readiest to repeat a request on a connection that was kept alive.
    relayed.call("getInfo")
    relay.plan(op, lose_reply)

    assert relayed.fail(op, box, argv=["true"])["code"] == "unreachable"
    assert len(relay.seen(op)) == 1


def test_a_fork_whose_reply_is_lost_is_not_repeated(relayed, relay, http, own_box, labels):
    relay.plan("forkSandbox", lose_reply)
    assert relayed.fail("forkSandbox", own_box, count=1)["code"] == "unreachable"
    assert column(http.call("listSandboxes", labels=labels), "parent_id") == [None, own_box.id]


def test_a_retryable_refusal_is_retried_twice_with_growing_pauses(relayed, relay, box):
    relay.plan("exec", BUSY, BUSY)
    assert relayed.call("exec", box, command="echo ran")["stdout"] == "ran\n"
    first, second = pauses(relay.seen("exec"))
    assert first >= 0.1 and second >= 0.2

    relay.plan("createSandbox", *[refuse(503, "no_capacity", True, {"Retry-After": 0})] * 9)
    assert holds(relayed.fail("createSandbox"), code="no_capacity", retryable=True)
    assert keys(relay) == [keys(relay)[0]] * 3


@pytest.mark.parametrize(("limit", "code"), [("timeout", "timeout"), ("cancel_after", "cancelled")])
def test_retry_after_is_obeyed_and_the_wait_can_be_cut_short(relayed, relay, limit, code):
    relay.plan("getInfo", refuse(429, "quota_exceeded", True, {"Retry-After": 20}))

    # An SDK that sees the wait outlast the limit may give the refusal at once.
    assert relayed.fail("getInfo", **{limit: 0.2})["code"] in (code, "quota_exceeded")
    assert len(relay.requests) <= 1


def test_a_retried_upload_is_whole(relayed, relay, box):
    relay.plan("writeFile", BUSY)
    error = relayed.ask("writeFile", box, path="note", data=b"all of it").error

    # A driver may hand its SDK a stream that cannot be replayed.
    if error is None:
        assert box.get("note").body == b"all of it"
    else:
        assert (error["code"], len(relay.requests)) == ("no_capacity", 1)


@pytest.mark.parametrize(("limit", "code"), [("timeout", "timeout"), ("cancel_after", "cancelled")])
def test_a_stalled_call_is_given_up_and_not_repeated(relayed, relay, box, limit, code):
    relay.plan("getSandbox", stall, stall)
    assert relayed.fail("getSandbox", box, **{limit: 0.05})["code"] == code

    relayed.call("getInfo")
    assert len(relay.seen("getSandbox")) <= 1


def test_a_stream_that_breaks_off_is_an_error_and_is_not_repeated(relayed, relay, box, language):
    plant(box, {"big": b"x" * 100_000})
    calls = {
        "readFile": {"path": "big"},
        "pullTree": {"path": "."},
        "execStream": {"argv": ["cat", "big"]},
    }
    if language == "cpp":
        # Its read_file returns the whole file, so the caller has seen none of the first try.
        relay.plan("readFile", break_off)
        assert relayed.ask("readFile", box, **calls.pop("readFile")).data == b"x" * 100_000

    for op, args in calls.items():
        relay.plan(op, break_off)
        assert relayed.fail(op, box, **args)["code"] == "unreachable", op
        assert len(relay.seen(op)) == 1, op


def test_a_commands_stream_must_end_with_its_result(relayed, relay, box):
    error = b'{"error": {"code": "sandbox_lost", "message": "it died", "retryable": false}}\n'
    output = b'{"stdout": "aGk="}\n{}\n'
    relay.plan("execStream", rewrite(lambda _: output + error), rewrite(lambda _: output))

    lost = relayed.fail("execStream", box, argv=["true"])
    assert lost == {"code": "sandbox_lost", "message": "it died"}
    assert relayed.fail("execStream", box, argv=["true"])["code"] in ("unreachable", "internal")


def test_lists_follow_their_cursors(relayed, relay, http, box, own_box, node, labels):
    node.api.create(labels=labels)
    plant(box, {f"a b&{number}+%.py": b"" for number in range(5)} | {"z.txt": b""})
    relay.plan("listSandboxes", *[shrink_page(1)] * 9)
    relay.plan("listFiles", *[shrink_page(2)] * 9)

    assert relayed.call("listSandboxes", labels=labels) == http.call("listSandboxes", labels=labels)
    python = {"include": ["*.py"]}
    assert relayed.call("listFiles", box, **python) == http.call("listFiles", box, **python)
    assert len(relay.seen("listSandboxes")) >= 2 and len(relay.seen("listFiles")) >= 3


def test_unknown_fields_break_nothing(relayed, relay, http, box):
    novelty = add_fields(novelty={"deep": [1, None]})
    relay.plan("getSandbox", novelty)
    relay.plan("execStream", novelty)

    assert holds(relayed.call("getSandbox", box), **http.call("getSandbox", box))
    assert relayed.read("execStream", box, command="echo hi") == b"hi\n"


def test_unknown_values_of_enums_break_nothing(relayed, relay, box):
    relay.plan("getSandbox", add_fields(state="migrating", isolation="enclave"))
    relay.plan("exec", add_fields(outcome="evicted"))

    record = relayed.call("getSandbox", box)
    assert record["id"] == box.id and record.get("state") not in ("creating", "running")
    result = relayed.call("exec", box, command="echo hi")
    assert result["stdout"] == "hi\n" and result.get("outcome") != "exited"


def test_an_unknown_code_is_kept_and_not_retried(relayed, relay):
    relay.plan("getInfo", refuse(402, "out_of_credit"))
    error = relayed.fail("getInfo")

    assert error == {"code": "out_of_credit", "message": "refused with out_of_credit"}
    assert len(relay.requests) == 1


def test_a_reply_that_is_not_json_is_an_error(relayed, relay):
    relay.plan("getInfo", *[rewrite(lambda _: b"<html>Welcome</html>")] * 3)
    assert relayed.fail("getInfo")["message"]
