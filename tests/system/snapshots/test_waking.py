"""Hibernation on request: what wakes a sandbox, and what it holds meanwhile."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conformance.test_ports import serve
from harness.duplex import LiveCommand
from harness.egress import allowing, set_egress
from harness.host import jail_folders
from harness.previews import preview
from harness.probes import ending
from harness.processes import open_session
from harness.snapshots import let_pass, seconds_left, stored_folders
from harness.waiting import eventually
from harness.watches import Watch
from snapshots.support import HOST, at_once, own_node, reaches

ANSWER = r"sed -n '/^\r$/q'; printf 'HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ntext'"
NOTHING_AHEAD = {"keep_warm": False}


@pytest.fixture(scope="module", autouse=True)
def aging(site, scratch):
    """A checkpoint and a hibernated sandbox, which grow old while the other tests run."""
    with own_node(site, scratch / "snapshots-aging") as node:
        box = node.api.create(backend="microvm")
        checkpoint = box.checkpoint()
        box.hibernate()
        yield box, checkpoint, time.time()


def test_it_has_no_machine_and_calls_that_come_together_wake_one(site, home):
    with own_node(site, home, pool=NOTHING_AHEAD) as node:
        box = node.api.create(backend="microvm")
        records = at_once(lambda _: box.hibernate(), range(3))
        assert records == [box.current()] * 3
        eventually(lambda: not jail_folders(node.data_dir))

        at_once(lambda number: box.output(f"echo {number} >>log"), range(6))
        assert sorted(box.output("cat log").split()) == list("012345")
        assert len(jail_folders(node.data_dir)) == 1
        eventually(lambda: not stored_folders(node))


def test_the_nodes_own_business_wakes_nothing_and_new_egress_holds_at_the_wake(api, vm, origin):
    vm.hibernate()
    vm.post("lease", ttl_seconds=500).ok()
    set_egress(vm, allowing(HOST)).ok()
    vm.query("egress").ok()
    assert [record["state"] for record in api.all("sandboxes")] == ["hibernated"]

    assert reaches(vm, origin)
    assert 400 < seconds_left(vm.current()) <= 500
    vm.hibernate()
    assert reaches(vm, origin)


def test_files_sessions_previews_and_snapshots_all_wake_it(vm):
    session = open_session(vm)
    session.output("kept=yes; echo text >note")
    visitor = preview(vm, int(serve(vm, "sh", "-c", ANSWER).rpartition("/")[2]))

    for use, expected in [
        (lambda: vm.get("/work/note").body, b"text\n"),
        (lambda: session.output("echo $kept"), "yes\n"),
        (lambda: visitor.request("GET", "/").body, b"text"),
        (lambda: vm.fork()[0].output("cat note"), "text\n"),
        (lambda: vm.checkpoint()["contents"], "memory"),
    ]:
        assert vm.hibernate()["state"] == "hibernated"
        assert (use(), vm.state()) == (expected, "running")


def test_no_call_is_lost_or_repeated_between_hibernations(vm):
    def hibernate_twice():
        for _ in range(2):
            eventually(lambda: vm.post("hibernate").status == 200)  # A slow call is a conflict.
            eventually(lambda: vm.state() == "running")

    calls = 0
    with ThreadPoolExecutor(1) as thread:
        hibernations = thread.submit(hibernate_twice)
        while not hibernations.done():
            vm.output("echo >>log")
            calls += 1
    hibernations.result()
    assert vm.output("wc -l <log") == f"{calls}\n"


def test_a_waiting_caller_prevents_it_and_a_watch_does_not(vm):
    with Watch(vm, path="/work") as watch:
        with LiveCommand(vm, "echo up; head -n1") as command:
            command.read(3)
            vm.post("hibernate").refused(409, "conflict")
            command.send(b"on\n")
            assert (command.read(3), ending(command.result())) == (b"on\n", ("exited", 0))

        assert vm.hibernate()["state"] == "hibernated"
        assert b'"conflict"' in watch.response.read()
    assert vm.state() == "hibernated"


def test_the_lease_stands_still_and_then_runs_out(api, vm):
    lease = vm.post("lease", ttl_seconds=2).ok()
    assert vm.hibernate()["expires_at"] is None
    let_pass(seconds_left(lease) + 0.2)

    assert vm.output("echo here") == "here\n"
    assert 0 < seconds_left(vm.current()) <= 2
    eventually(lambda: api.get("sandboxes", vm.id).status == 410)


def test_the_operator_can_bound_a_hibernation(site, home):
    with own_node(site, home, {"max_hibernation_seconds": 0.5}) as node:
        box = node.api.create(backend="microvm", ttl_seconds=0)
        assert seconds_left(box.hibernate()) <= 0.5

        eventually(lambda: not stored_folders(node))
        box.try_exec("true").refused(410, "sandbox_expired")


def test_it_gives_up_its_place_and_wakes_only_when_there_is_one(site, home):
    with own_node(site, home, {"max_sandboxes": 1}) as node:
        sleeper = node.api.create(backend="microvm")
        sleeper.hibernate()
        with node.api.create():
            sleeper.try_exec("true").refused(503, "no_capacity")
            assert sleeper.state() == "hibernated"

        assert sleeper.output("echo here") == "here\n"
        node.api.try_create().refused(503, "no_capacity")


def test_a_snapshot_ten_seconds_old_gives_the_right_time_at_once(aging):
    sleeper, checkpoint, taken = aging
    let_pass(10, since=taken)

    for box in (sleeper.api.create(checkpoint=checkpoint["id"]), sleeper):
        before = time.time()
        assert before - 1 < float(box.output(["date", "+%s.%N"])) < time.time() + 1
