"""Forks: all or none, and what a child inherits. The conformance tests have the rest."""

import random
from concurrent.futures import ThreadPoolExecutor

from harness.egress import allowing, set_egress
from harness.host import jail_folders
from harness.internet import echo_bytes
from harness.origins import Listener
from harness.probes import MIB
from harness.processes import Session, open_session, start
from harness.snapshots import seconds_left, stored_folders
from harness.waiting import eventually
from snapshots.support import HOST, at_once, each_backend, ids, own_node, reaches

# Prints its port, and echoes on the first connection.
ECHO_ONCE = r"""
use Socket;
socket my $listener, AF_INET, SOCK_STREAM, 0 or die $!;
listen $listener, 1;
syswrite STDOUT, unpack("x2 n", getsockname $listener) . "\n";
accept my $peer, $listener;
syswrite $peer, $_ while <$peer>;
"""


@each_backend
def test_without_room_for_every_child_there_is_none(site, home, backend):
    with own_node(site, home, {"max_sandboxes": 3}, pool={"keep_warm": False}) as node:
        parent = node.api.create(backend=backend)
        assert "max_sandboxes" in parent.post("fork", count=3).refused(503, "no_capacity")
        assert ids(node.api.all("sandboxes")) == [parent.id]
        assert (len(jail_folders(node.data_dir)), stored_folders(node)) == (1, [])

        replies = at_once(lambda count: parent.post("fork", count=count), [2, 2])
        assert sorted(reply.status for reply in replies) == [201, 503]
        assert len(node.api.all("sandboxes")) == 3


@each_backend
def test_a_child_starts_with_its_parents_latest_egress_and_then_has_its_own(api, origin, backend):
    parent = api.create(backend=backend)
    set_egress(parent, allowing(HOST)).ok()
    (child,) = parent.fork()
    assert child.record["egress"] == parent.current()["egress"]
    assert reaches(child, origin)

    set_egress(child, allowing()).ok()
    assert (reaches(child, origin), reaches(parent, origin)) == (False, True)
    assert not parent.query("egress").ok().get("denied")


def test_a_child_keeps_loopback_connections_and_loses_those_to_the_outside(api):
    parent = api.create(backend="microvm", egress=allowing(HOST))
    inner_port = start(parent, ["perl", "-e", ECHO_ONCE]).first_line()
    session = open_session(parent)

    with Listener(echo_bytes) as outside:
        session.output(
            f"exec 5<>/dev/tcp/127.0.0.1/{inner_port} 6<>/dev/tcp/{HOST}/{outside.port};"
            "echo_on() { echo $2 >&$1 && read -u $1 && echo $REPLY; }"
        )
        assert session.output("echo_on 5 in; echo_on 6 out") == "in\nout\n"
        (child,) = parent.fork()

        copy = Session(child, session.record)
        assert copy.output("echo_on 5 in; read -u 6 2>/dev/null || echo ended") == "in\nended\n"
        assert session.output("echo_on 5 in; echo_on 6 out") == "in\nout\n"
        assert len(outside.connections) == 1


def test_forks_in_the_middle_of_bulk_transfers_lose_no_byte(vm):
    data = random.randbytes(2 * MIB)
    vm.put("/work/source", data).ok()

    def keep_moving(name):
        while not forks.done():
            vm.put(f"/work/{name}", data).ok()
            assert vm.get(f"/work/{name}").body == data

    with ThreadPoolExecutor(1) as thread:
        forks = thread.submit(lambda: [*vm.fork(), *vm.fork()])
        at_once(keep_moving, ["one", "other"])
    for child in forks.result():
        assert child.get("/work/source").body == data


def test_a_child_gets_the_default_lease_and_its_parents_idle_policy(api):
    policy = {"hibernate_after_seconds": 500, "archive_after_seconds": 600}
    parent = api.create(backend="microvm", ttl_seconds=100, **policy)
    (child,) = parent.fork()

    assert 3500 < seconds_left(child.record) <= 3600
    assert child.record.items() >= policy.items()


def test_a_childs_lease_ends_it_alone(box):
    box.output("echo kept >note")
    (child,) = box.fork(ttl_seconds=0.3)
    eventually(lambda: box.api.get("sandboxes", child.id).status == 410)

    child.post("fork").refused(410, "sandbox_expired")
    assert box.output("cat note") == "kept\n"


def test_a_child_has_the_operators_mounts_and_no_copy_of_them(site, home):
    shared = site.own(home / "shared")
    (shared / "note").write_text("early")
    mounts = [{"source": str(shared), "target": "/shared"}]

    with own_node(site, home, http={"mounts": mounts}) as node:
        (child,) = node.api.create().fork()
        (shared / "note").write_text("late")
        assert child.output("cat /shared/note") == "late"
