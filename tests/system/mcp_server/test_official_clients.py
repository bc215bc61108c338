"""The official clients call every tool that the server lists, on both transports and eras."""

import base64
from contextlib import ExitStack

import jsonschema
import pytest
from harness.machines import write_config
from harness.mcp_client import INITIALIZE_ERA, MODERN, failure, success, text_of
from harness.node import Node
from harness.waiting import eventually
from mcp_server.official_clients import python_client, typescript_client
from mcp_server.support import PICTURE, Box, config

REVISIONS = {"auto": MODERN, "legacy": INITIALIZE_ERA[0]}


class Tour:
    """Holds each call to its tool's schemas, and notes which tools have worked."""

    def __init__(self, client):
        self.client = client
        self.tools = {tool["name"]: tool for tool in client.tools}
        self.worked = set()
        self.progress = []

    def call(self, tool, /, watched=False, **arguments):
        jsonschema.validate(arguments, self.tools[tool]["inputSchema"])
        result, self.progress = self.client.call(tool, arguments, watched)

        jsonschema.validate(result["structuredContent"], self.tools[tool]["outputSchema"])
        assert text_of(result)
        if not result["isError"]:
            self.worked.add(tool)
        return result


def use_files(box):
    box.ask("write_file", path="notes/today", content="naïve\n")
    assert box.ask("read_file", path="notes/today")["content"] == "naïve\n"
    assert [entry["name"] for entry in box.ask("list_dir", path="notes")["entries"]] == ["today"]

    encoded = base64.b64encode(PICTURE).decode()
    box.ask("write_file", path="dot.png", content=encoded, encoding="base64")
    image = {"type": "image", "mimeType": "image/png", "data": encoded}
    assert image in box.call("read_file", path="dot.png")["content"]


def use_processes(box):
    named = {"process_id": box.ask("start_process", command="echo up; sleep 1000")["process_id"]}
    eventually(lambda: box.ask("read_logs", **named)["stdout"] == "up\n")
    assert [one["state"] for one in box.ask("list_processes")["processes"]] == ["running"]
    assert box.ask("kill_process", **named)["exit_code"] == 137


def use_python(tour, box):
    assert success(tour.call("check_environment"))["backend"] == "namespace"
    assert success(tour.call("validate_script", script="print(1)"))["valid"]
    assert success(tour.call("execute_python", script="print(6 * 7)"))["stdout"] == "42\n"

    box.ask("run_python_cell", code="answer = 42")
    assert box.ask("run_python_cell", code="answer")["result"]["text"] == "42"


def use_state(tour, box):
    (child,) = box.ask("fork_sandbox")["sandbox_ids"]
    assert success(tour.call("read_file", sandbox_id=child, path="notes/today"))["content"]
    success(tour.call("delete_sandbox", sandbox_id=child))

    checkpoint = box.ask("create_checkpoint")
    assert box.ask("list_checkpoints")["checkpoints"] == [checkpoint]
    success(tour.call("delete_checkpoint", checkpoint_id=checkpoint["checkpoint_id"]))

    with Box(tour, template=box.ask("create_template", name="toured")["template"]) as copy:
        assert copy.output("cat notes/today") == "naïve\n"


def use_everything(tour):
    assert success(tour.call("node_info"))["isolation"] == "namespace"
    with Box(tour) as box:
        assert box.output("echo hello") == "hello\n"
        use_files(box)
        use_processes(box)
        use_python(tour, box)
        use_state(tour, box)

        late = box.call("exec", watched=True, command="echo early; sleep 9", timeout_seconds=0.5)
        assert "timeout_seconds" in failure(late)
        assert "early\n" in tour.progress
    assert box.id in failure(box.call("exec", command="true"))


def use_hibernation(tour):
    with Box(tour) as box:
        assert box.ask("hibernate_sandbox") == {"sandbox_id": box.id, "state": "hibernated"}


TOURS = {"namespace": use_everything, "microvm": use_hibernation}


@pytest.fixture(scope="module")
def nodes(site, new_home):
    """Building the image and the golden needs the host's settings, which these clients withhold."""
    with ExitStack() as stack:
        by_backend = {}
        for backend in TOURS:
            settings = config(toolbox={"sandbox": {"backend": backend}})
            node = stack.enter_context(Node(site, new_home(), settings))
            node.api.create(backend=backend).remove()
            by_backend[backend] = node
        yield by_backend


def address(transport, node, home):
    """That node's, or that of a server with the same config."""
    if transport == "http":
        return {"url": f"{node.api.url}/mcp", "headers": node.api.headers()}

    site = node.site
    env = {"HOME": home, "CLOCHE_DATA_DIR": home / "data", "CLOCHE_CACHE_DIR": site.own(site.cache)}
    return {
        "stdio": {
            "command": str(site.prefix / "bin/cloche"),
            "args": ["mcp", "--config", str(write_config(home, node.config))],
            "env": {name: str(value) for name, value in env.items()},
            "cwd": str(home),
        }
    }


@pytest.fixture(params=["python", "typescript"])
def connect(request, home):
    if request.param == "python":
        return python_client

    driver = request.getfixturevalue("javascript").script("driver.mjs", home)
    return lambda *how: typescript_client(driver, *how)


@pytest.mark.parametrize("mode", REVISIONS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_client_calls_every_listed_tool(connect, nodes, home, transport, mode):
    worked = set()
    for backend, take_tour in TOURS.items():
        with connect(address(transport, nodes[backend], home), mode) as client:
            assert client.revision == REVISIONS[mode]
            tour = Tour(client)
            take_tour(tour)
        worked |= tour.worked
    assert worked == set(tour.tools)
