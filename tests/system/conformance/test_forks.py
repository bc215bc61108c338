"""A fork has what its parent had, and from then on is a sandbox of its own."""

import hashlib
import random

import pytest
from harness.api import Api, Sandbox
from harness.duplex import LiveCommand, OpenRequest
from harness.probes import MIB, count_processes, ending
from harness.processes import Session, open_session, until_sleepers
from harness.snapshots import MOST, Counter, assert_all_differ, cleared, seconds_left  # noqa: F401
from harness.terminals import Terminal, open_terminal

pytestmark = pytest.mark.usefixtures("cleared")


@pytest.mark.core
@pytest.mark.backend("microvm")
def test_a_running_counter_goes_on_separately_in_each_fork(box):
    counter = Counter(box)
    before = counter.report(box, 100)

    family = [box, *box.fork(count=3)]
    reports = [counter.report(member, number) for number, member in enumerate(family)]

    assert [report["count"] for report in reports] == [100, 101, 102, 103]
    assert [report["host_name"] for report in reports] == [member.id for member in family]
    assert_all_differ(reports)
    assert reports[0] | {"entropy": ""} == before | {"entropy": ""}


def test_each_child_has_its_own_record_token_and_lease(node, target):
    parent = node.api.create(env={"A": "parent", "B": "parent"}, labels={"a": "1", "b": "1"})
    wishes = [{"env": {"B": "child"}, "labels": {"b": "2"}}, {}]
    fork = parent.post("fork", children=wishes, ttl_seconds=500).ok(201)
    first, second = (Sandbox(Api(node.api.url, one["token"]), one) for one in fork["sandboxes"])

    assert fork["contents"] == MOST[target.backend]
    for child in (first, second):
        record = child.current()
        assert (record["parent_id"], record["source"]) == (parent.id, "clone")
        assert (record["backend"], record["state"]) == (target.backend, "running")
        assert 400 < seconds_left(record) <= 500
    assert parent.current()["expires_at"] == parent.record["expires_at"]

    assert first.record["labels"] == {"a": "1", "b": "2"}
    assert second.record["labels"] == parent.record["labels"]
    look = "echo $A $B $HOSTNAME $(</etc/hostname)"
    assert first.output(look) == f"parent child {first.id} {first.id}\n"
    assert second.output(look) == f"parent parent {second.id} {second.id}\n"

    for holder, other in [(first, second), (first, parent), (parent, first)]:
        reply = Api(node.api.url, holder.record["token"]).request("GET", other.path)
        reply.refused(403, "permission_denied")


def test_disks_part_at_each_fork_and_outlast_their_ancestors(box):
    box.output("echo parent >log")
    child, sibling = box.fork(count=2)
    child.output("echo child >>log; rm /etc/issue")
    (grandchild,) = child.fork()

    family = {"parent": box, "child": child, "sibling": sibling, "grandchild": grandchild}
    for name, member in family.items():
        member.output(f"echo {name} >>log; sync")
    assert box.output("cat log").split() == ["parent", "parent"]
    assert child.output("cat log").split() == ["parent", "child", "child"]
    assert grandchild.record["parent_id"] == child.id

    box.remove()
    child.remove()
    look = "dd if=log iflag=nocache count=0 status=none; cat log; find /etc -name issue"
    assert sibling.output(look).split() == ["parent", "sibling", "/etc/issue"]
    assert grandchild.output(look).split() == ["parent", "child", "grandchild"]


@pytest.mark.backend("microvm")
def test_sessions_and_terminals_carry_over(box):
    session = open_session(box)
    session.output("cd /usr; kept=6")
    terminal = open_terminal(box)

    with terminal.join() as parents_screen:
        parents_screen.type("kept=7; echo $((kept + 10))\r")
        parents_screen.expect("17\r\n")
        (child,) = box.fork()

        assert Session(child, session.record).output("echo $PWD $((++kept))") == "/usr 7\n"
        assert session.output("echo $PWD $kept") == "/usr 6\n"
        with Terminal(child, terminal.record).join() as screen:
            screen.type("echo $((++kept * 100))\r")
            screen.expect("800\r\n")
        parents_screen.type("echo $((kept * 100))\r")
        parents_screen.expect("700\r\n")


def test_a_command_an_upload_and_a_download_go_on_in_the_parent_alone(box):
    data = random.randbytes(MIB)
    whole = hashlib.sha256(data * 10).hexdigest()
    box.put("/work/part", data).ok()
    box.output("for _ in {1..10}; do cat part; done >big; echo old >upload")

    reader = box.api.connect()
    reader.request("GET", box.file_route("/work/big"), headers=box.api.headers())
    with (
        reader.getresponse() as download,
        OpenRequest(box.api, "PUT", box.file_route("/work/upload")) as upload,
        LiveCommand(box, "sleep 3000 & echo up; head -n1; kill $!") as command,
    ):
        assert command.read(3) == b"up\n"
        received, children = b"", []
        for _ in range(2):
            received += download.read(MIB)
            upload.send(data)
            children += box.fork()

        upload.end_body()
        upload.response.begin()
        assert upload.response.status == 200
        assert hashlib.sha256(received + download.read()).hexdigest() == whole
        assert count_processes(box, "sleep") == 1
        command.send(b"on\n")
        assert (command.read(3), ending(command.result())) == (b"on\n", ("exited", 0))
    reader.close()

    assert box.get("/work/upload").body == data * 2
    for child in children:
        assert child.get("/work/upload").body == b"old\n"
        child.put("/work/upload", data[::-1]).ok()
        assert child.get("/work/upload").body == data[::-1]
        until_sleepers(child, 0)
