"""Operations of every kind that are in flight when their sandbox or their node goes."""

from contextlib import ExitStack, contextmanager

from api.wire import Wire, chunked, head
from harness.machines import plain_node
from harness.probes import count_processes
from harness.waiting import eventually


@contextmanager
def in_flight(box):
    """Gives the connections of an exec, a streamed exec and an upload that have not answered."""
    api, command = box.api, chunked(b'{"argv": ["sleep", "1000"]}')
    requests = [
        head(api, "PUT", box.file_route("half"), "Transfer-Encoding: chunked") + chunked(b"half"),
        head(api, "POST", f"{box.path}/exec", "Transfer-Encoding: chunked")
        + command
        + chunked(b""),
        head(api, "POST", f"{box.path}/exec/stream", "Transfer-Encoding: chunked") + command,
    ]
    with ExitStack() as stack:
        wires = [stack.enter_context(Wire(api)) for _ in requests]
        for wire, request in zip(wires, requests, strict=True):
            wire.send(request)
        eventually(lambda: count_processes(box, "sleep") == 2)
        yield wires


def test_deleting_a_sandbox_tells_those_who_wait_on_it(api):
    box = api.create()
    with in_flight(box) as wires:
        api.request("DELETE", box.path).ok(204)
        for wire in wires:
            # A streamed exec may have begun its reply with a heartbeat.
            assert any(b"was deleted" in line for line in wire.reader)


def test_hanging_up_ends_each_operation(api):
    with api.create() as box:
        with in_flight(box):
            pass
        eventually(lambda: count_processes(box, "sleep") == 0)
        eventually(lambda: box.output("ls -A") == "")


def test_a_busy_node_stops_cleanly(site, home):
    with plain_node(site, home, {"max_sandboxes": 1}) as node:
        box = node.api.create()
        with Wire(node.api) as waiter, Wire(node.api) as download:
            waiter.send(head(node.api, "POST", "/v1/sandboxes", "Transfer-Encoding: chunked"))
            waiter.send(chunked(b'{"wait_seconds": 600}', b""))
            download.send(head(node.api, "GET", box.file_route("/usr/bin/python3")))
            with in_flight(box):
                assert node.stop() == 0, node.log()
