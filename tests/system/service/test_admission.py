"""A node that is full, or draining."""

import json
import re
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness.api import Reply
from harness.host import jail_folders
from harness.machines import listed_ids
from harness.waiting import PATIENCE, eventually
from service.support import MEMORY_MB, holdings, no_room, printed

ROOM_FOR_TWO = {"max_sandboxes": 2, "max_memory_mb": 2 * MEMORY_MB}


@pytest.fixture
def node(node):
    yield node
    node.api.request("DELETE", "/v1/drain").ok(204)


@pytest.fixture
def enqueue(node):
    """Sends a create, and returns its connection once it is in the queue."""
    with ExitStack() as connections:

        def send(api, headers=None, **spec):
            ahead = node.status()["queued"]
            connection = connections.enter_context(closing(api.connect()))
            body = json.dumps({"wait_seconds": PATIENCE, **spec})
            connection.request("POST", "/v1/sandboxes", body, api.headers() | (headers or {}))
            eventually(lambda: node.status()["queued"] == ahead + 1)
            return connection

        yield send


def reply_to(connection):
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())


def drain(node):
    return node.api.request("POST", "/v1/drain").ok()


@pytest.mark.parametrize("limit", ROOM_FOR_TWO)
def test_a_full_node_waits_as_long_as_asked_and_then_says_to_retry(node, red, blue, limit):
    node.reload(limits={limit: ROOM_FOR_TWO[limit]})
    box, _ = red.create(), node.api.create()
    assert f"limits.{limit}" in no_room(blue.try_create())
    assert f"limits.{limit}" in no_room(box.post("fork"))

    start = time.monotonic()
    assert f"limits.{limit}" in no_room(blue.try_create(wait_seconds=0.3))
    assert time.monotonic() - start >= 0.3
    assert node.status()["queued"] == holdings(blue)["sandboxes"] == 0


def test_memory_is_reserved_to_the_mebibyte(node):
    node.reload(limits={"max_memory_mb": 2 * MEMORY_MB - 1})
    node.api.create()
    no_room(node.api.try_create())
    assert node.status()["holdings"]["memory_mb"] == MEMORY_MB


def test_what_could_never_fit_does_not_wait(node, red):
    node.reload(limits={"max_memory_mb": MEMORY_MB - 1})
    no_room(red.try_create(wait_seconds=3600))


def test_by_default_a_tenth_of_the_hosts_memory_is_kept_back(node):
    total_mb = int(re.search(r"MemTotal: +(\d+)", Path("/proc/meminfo").read_text())[1]) >> 10
    assert 0 < node.status()["max_memory_mb"] <= total_mb - total_mb // 10


def test_without_tenants_or_a_limit_the_default_size_reserves_nothing(node):
    node.reload(tenants=[])
    node.api.create()
    assert node.status()["holdings"]["memory_mb"] == 0


def test_creates_leave_the_queue_in_the_order_that_they_came(node, red, blue, enqueue):
    node.reload(limits={"max_sandboxes": 1})
    holder = node.api.create().id
    waiters = [enqueue(api) for api in (red, blue, node.api, blue, red)]

    for served, waiter in enumerate(waiters, 1):
        node.api.delete("sandboxes", holder).ok(204)
        no_room(node.api.try_create())
        holder = reply_to(waiter).ok(201)["id"]
        assert (listed_ids(node.api), node.status()["queued"]) == ([holder], 5 - served)


def test_the_queue_has_a_limit_and_one_that_hangs_up_leaves_it(node, red, blue, enqueue):
    node.reload(limits={"max_sandboxes": 1, "max_queued": 2})
    holder = red.create()
    leaver, stayer = enqueue(red), enqueue(blue)
    assert "limits.max_queued" in no_room(node.api.try_create(wait_seconds=PATIENCE))

    leaver.close()
    eventually(lambda: node.status()["queued"] == 1)
    holder.remove()
    assert [reply_to(stayer).ok(201)["id"]] == listed_ids(node.api)


def test_a_reload_that_raises_the_limit_lets_the_queue_in(node, red, enqueue):
    node.reload(limits={"max_sandboxes": 1})
    red.create()
    waiter = enqueue(red)
    node.reload(limits={"max_sandboxes": 2})
    assert reply_to(waiter).ok(201)["state"] == "running"


def test_a_tenant_has_an_even_share_of_the_queue(node, red, blue, enqueue):
    node.reload(limits={"max_sandboxes": 1, "max_queued": 4})
    node.api.create()
    enqueue(red), enqueue(red)
    assert "your share" in no_room(red.try_create(wait_seconds=PATIENCE))
    enqueue(blue)


def test_a_create_that_waited_gets_nothing_if_its_tenant_has_left(node, red, enqueue):
    node.reload(limits={"max_sandboxes": 1})
    holder = node.api.create()
    waiter = enqueue(red)
    node.dismiss("red")
    holder.remove()
    reply_to(waiter).refused(401, "unauthenticated")
    assert listed_ids(node.api) == []


def test_a_draining_node_serves_what_it_has_and_takes_no_more(node, red):
    box = red.create()
    report = drain(node)
    assert (report["moved"], list(report["remaining"])) == ({}, [box.id])
    assert drain(node) == report
    assert node.status()["draining"]

    for reply in (red.try_create(), node.api.try_create(), box.post("fork")):
        assert "draining" in no_room(reply)
    assert box.output("echo here") == "here\n"
    assert box.checkpoint()["sandbox_id"] == box.id

    box.remove()
    assert drain(node) == {"moved": {}, "remaining": {}}


def test_a_create_can_wait_out_a_drain(node, red, enqueue):
    drain(node)
    waiter = enqueue(red)
    node.api.request("DELETE", "/v1/drain").ok(204)
    assert reply_to(waiter).ok(201)["state"] == "running"


def test_a_drain_empties_the_pools_and_outlasts_a_reload(node):
    node.config["plugins"]["pool"]["pools"] = [{"warm": 1}]
    node.reload()
    eventually(lambda: node.stock() == [(1, 1)])

    drain(node)
    node.reload()
    eventually(lambda: not jail_folders(node.data_dir))
    assert node.status()["draining"] and node.stock()[0][0] == 0

    node.api.request("DELETE", "/v1/drain").ok(204)
    eventually(lambda: node.stock() == [(1, 1)])


def test_a_restart_ends_a_drain(node):
    drain(node)
    assert node.stop() == 0
    node.start()
    assert node.api.create().record["state"] == "running"


def test_the_command_line_says_what_remains_and_undoes_a_drain(node, red):
    box = red.create()
    assert b"admin token" in node.cli_as(red, "drain").stderr

    result = node.cli("drain")
    assert result.returncode == 1
    assert re.search(rf"{box.id} +still here: .", result.stdout.decode())
    assert list(json.loads(node.cli("drain", "--json").stdout)["remaining"]) == [box.id]

    printed(node.cli("drain", "--undo"))
    assert not node.status()["draining"]


def test_the_command_line_waits_until_the_last_sandbox_has_gone(node):
    box = node.api.create()
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with node.site.popen(["drain", "--wait"], node.home, node.client_env(), **pipes) as waiting:
        try:
            assert b"waiting for 1" in waiting.stderr.readline()
            assert waiting.poll() is None
            box.remove()
            assert waiting.wait(PATIENCE) == 0
        finally:
            waiting.kill()
