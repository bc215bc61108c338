"""Each kind of call about a sandbox, through a node that does not have it."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import Api, Sandbox
from harness.archives import file, pack
from harness.duplex import LiveCommand, OpenRequest
from harness.mcp_client import success
from harness.mcp_http import McpEndpoint
from harness.previews import preview, start_app
from harness.probes import MIB, ending
from harness.processes import TREE, open_session, start, until_sleepers
from harness.site import REPO
from harness.terminals import open_terminal
from harness.upgrades import Stream, receive
from harness.waiting import PATIENCE, eventually

from cluster.support import fill

DATA = random.Random(0).randbytes(4 * MIB)

WITH_THE_SDK = """
import sys
from cloche import Sandbox

box = Sandbox(sys.argv[1])
box.files.write("note", "hello")
with box.exec_stream(["cat", "note", "-"], stdin=[b" there"]) as run:
    print(b"".join(output.stdout for output in run).decode())
with Sandbox.create() as other:
    print(other.record.node, other.exec("echo 42").stdout, end="")
"""


@pytest.fixture
def box(one, two):
    return two.reach(one.api.create())


@pytest.fixture(params=["through-two", "on-two"])
def either_way(request, one, two):
    """For streams, so that the sanitized node has each part."""
    dialled, owner = (two, one) if request.param == "through-two" else (one, two)
    return dialled.reach(owner.api.create())


def test_a_record_is_the_same_from_every_node(cluster, box):
    renewed = box.post("lease", ttl_seconds=500).ok()
    assert renewed["node"] == "one"
    assert [member.reach(box).current() for member in cluster.members] == [renewed] * 3

    box.remove()
    for member in cluster.members:
        member.api.get("sandboxes", box.id).refused(404, "not_found")


def test_results_and_errors_are_those_of_the_owner(one, box):
    result = box.exec("echo out; echo err >&2; exit 3")
    assert (ending(result), result["stdout"], result["stderr"]) == (("exited", 3), "out\n", "err\n")
    assert box.exec("sleep 60", timeout_seconds=0.1)["outcome"] == "timed_out"
    assert box.get("absent").ok(404) == one.reach(box).get("absent").ok(404)


def test_an_expired_sandbox_is_reported_so_by_every_node(cluster, box):
    box.post("lease", ttl_seconds=0.1).ok()
    eventually(lambda: box.try_exec("true").status == 410)
    eventually(lambda: not cluster.etcd.entries("titles"))
    for member in cluster.members:
        member.reach(box).try_exec("true").refused(410, "sandbox_expired")


def test_a_stream_carries_both_ways_at_once(either_way):
    with LiveCommand(either_way, "cat") as cat, ThreadPoolExecutor() as threads:
        cat.send(b"ping")
        assert cat.read(4) == b"ping"

        sending = threads.submit(cat.send, DATA)
        assert cat.read(len(DATA)) == DATA
        sending.result()
        cat.end_body()
        assert ending(cat.result()) == ("exited", 0)


def test_a_command_that_leaves_its_input_unread_ends_well(either_way):
    with LiveCommand(either_way, "head -c 2") as head:
        head.send(b"abcdef")
        assert (head.read(2), ending(head.result())) == (b"ab", ("exited", 0))
    assert either_way.output("echo next") == "next\n"


def test_hanging_up_kills_the_command(either_way):
    with LiveCommand(either_way, TREE) as command:
        assert command.read(3) == b"up\n"
        until_sleepers(either_way, 3)
    until_sleepers(either_way, 0)

    with OpenRequest(either_way.api, "POST", f"{either_way.path}/exec") as plain:
        plain.send(b'{"argv": ["sleep", "3000"]}')
        plain.end_body()
        until_sleepers(either_way, 1)
    until_sleepers(either_way, 0)


def test_files_and_trees_go_up_and_down(either_way):
    either_way.put("big", DATA).ok()
    assert either_way.get("big").body == DATA

    either_way.push("tree", pack(file("inner", b"in a tree"))).ok()
    either_way.push("copy", either_way.pull("tree").body).ok()
    assert either_way.output("cat copy/inner") == "in a tree"


def test_an_upload_that_breaks_half_way_leaves_the_old_file(either_way):
    either_way.put("note", b"old").ok()
    with OpenRequest(either_way.api, "PUT", either_way.file_route("note")) as upload:
        upload.send(DATA)
        eventually(lambda: either_way.output("find . -type f -size +100k"))

    eventually(lambda: either_way.output("ls -A") == "note\n")
    assert either_way.get("note").body == b"old"


def test_processes_and_sessions_answer_through_any_node(three, box):
    process = start(box, "cat")
    with process.attach() as attachment:
        three.api.request("POST", f"{process.path}/stdin", b"from afar\n").ok()
        assert attachment.read_line() == "from afar"

    session = open_session(box)
    session.output("cd /tmp")
    assert session.output("pwd") == "/tmp\n"


def test_a_terminal_works_over_a_websocket(box):
    with open_terminal(box).join() as screen:
        screen.resize(rows=31, columns=97)
        screen.type("stty size; exit 5\n")
        screen.expect("31 97")
        assert screen.next_event()["process"]["exit_code"] == 5


def test_ports_and_previews_work_through_every_node(cluster, box):
    port = start_app(box)
    with Stream(box.api, f"{box.path}/ports/{port}") as stream:
        stream.send(b"GET /static/app.js HTTP/1.0\r\n\r\n")
        assert stream.read().endswith(b"start()")

    visitor = preview(box, port)
    for member in cluster.members:
        visitor.port = member.doorway.port
        assert visitor.request("POST", "/echo", DATA[:MIB]).body == DATA[:MIB]
        with visitor.websocket("/socket") as connection:
            connection.send("back")
            assert [receive(connection), receive(connection)] == ["hello", "back"]


def test_a_sandboxs_token_holds_on_every_node_and_for_that_sandbox_alone(cluster, three, box):
    other = three.api.create()
    for member in cluster.members:
        api = Api(member.api.url, box.record["token"])
        assert Sandbox(api, box.record).output("echo mine") == "mine\n"
        Sandbox(api, other.record).try_exec("true").refused(403, "permission_denied")


def test_a_fork_stays_beside_its_parent(three, box):
    box.put("note", b"inherited").ok()
    (child,) = box.fork()
    assert child.record["node"] == "one"
    assert three.reach(child).output("cat note") == "inherited"


def test_tools_and_mcp_reach_other_nodes(two, box):
    arguments = {"sandbox_id": box.id, "command": "echo 42"}
    result = two.api.request("POST", "/v1/tools/exec", arguments).ok()
    assert result["structured"]["stdout"] == "42\n"

    fill(two)
    endpoint = McpEndpoint(two.api)
    made = success(endpoint.call("create_sandbox"))["sandbox_id"]
    assert two.api.get("sandboxes", made).ok()["node"] != "two"
    assert success(endpoint.call("exec", sandbox_id=made, command="echo hi"))["stdout"] == "hi\n"


def test_the_python_sdk_and_the_command_line_work_unchanged(one, two, three):
    box = one.api.create()
    fill(three)
    env = three.client_env() | {"PYTHONPATH": str(REPO / "sdk/python/src")}
    command = [sys.executable, "-c", WITH_THE_SDK, box.id]
    said = subprocess.check_output(command, env=env, text=True, timeout=PATIENCE)
    assert said == "hello there\ntwo 42\n"

    result = three.cli("exec", box.id, "--", "cat", "note", "-", stdin=b" again")
    assert (result.returncode, result.stdout) == (0, b"hello again"), result.stderr
