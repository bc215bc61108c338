"""The Python tools at `POST /v1/tools/{name}`, and `cloche call`."""

import base64
import json

import pytest
from harness.api import Api
from harness.machines import listed_ids
from harness.node import Node
from harness.waiting import eventually
from python_tools.support import PNG, offline_config


@pytest.fixture(scope="module")
def node(site, scratch, index):
    """With no interpreters waiting, every sandbox that it lists is a call's."""
    config = offline_config(index, warm=0)
    config["plugins"]["toolbox"] = {
        "limits": {"max_timeout_seconds": 60},
        "sandbox": {"env": {"FROM": "the operator"}},
    }
    with Node(site, scratch / "python-http", config) as running:
        yield running


def post(api, tool, **arguments):
    return api.request("POST", f"/v1/tools/{tool}", arguments)


def call(api, tool, **arguments):
    result = post(api, tool, **arguments).ok()
    assert not result["is_error"], result
    return result["structured"]


def test_a_script_runs_with_the_operators_settings_and_leaves_no_sandbox(node):
    before = set(listed_ids(node.api))
    script = f"import os, other; print(os.environ['FROM']); open('out/a.png', 'wb').write({PNG!r})"
    result = post(node.api, "execute_python", script=script, dependencies=["other"]).ok()

    assert result["structured"]["stdout"] == "the operator\n"
    assert result["content"][0]["text"].startswith("--- stdout ---\nthe operator\n")
    assert [base64.b64decode(one["data"]) for one in result["content"] if "data" in one] == [PNG]
    eventually(lambda: set(listed_ids(node.api)) <= before)


def test_a_timeout_is_a_result_and_a_refusal_is_an_http_error(node):
    result = post(node.api, "execute_python", script="while True: pass", timeout_seconds=0.1).ok()
    assert result["is_error"] and result["structured"]["timed_out"]

    assert "script" in post(node.api, "execute_python").refused(400, "invalid_argument")
    reply = post(node.api, "execute_python", script="", dependencies=["a @ file:///a.whl"])
    assert "allow_url_requirements" in reply.refused(403, "permission_denied")


def test_scripts_are_validated_and_the_environment_is_described(node):
    assert call(node.api, "validate_script", script="pass")["valid"]
    assert not call(node.api, "validate_script", script="(")["valid"]
    assert call(node.api, "check_environment")["limits"]["max_timeout_seconds"] == 60


def test_a_cell_without_an_id_makes_a_sandbox_whose_id_goes_on(node):
    first = call(node.api, "run_python_cell", code="kept = 42")["sandbox_id"]
    second = call(node.api, "run_python_cell", code="kept")
    assert second["sandbox_id"] != first
    assert second["exception"]["name"] == "NameError"

    again = call(node.api, "run_python_cell", code="kept", sandbox_id=first)
    assert again["result"]["text"] == "42"
    assert {first, second["sandbox_id"]} <= set(listed_ids(node.api))


def test_when_a_cells_caller_leaves_the_next_cell_answers_with_the_variables(node):
    with node.api.create() as box:
        code = "import time; kept = 42; open('asleep', 'w').close(); time.sleep(300)"
        body = json.dumps({"code": code, "sandbox_id": box.id, "timeout_seconds": 60})
        connection = node.api.connect()
        connection.request("POST", "/v1/tools/run_python_cell", body, node.api.headers())
        eventually(lambda: box.get("/work/asleep").status == 200)
        connection.close()

        # Long before the timeout of the first.
        connection = node.api.connect()
        connection.timeout = 30
        body = json.dumps({"code": "kept", "sandbox_id": box.id})
        connection.request("POST", "/v1/tools/run_python_cell", body, node.api.headers())
        with connection.getresponse() as reply:
            assert json.load(reply)["structured"]["result"]["text"] == "42"
        connection.close()


def test_a_sandboxs_token_runs_cells_there_and_makes_no_sandbox(node, index, package):
    with node.api.create() as box, node.api.create() as neighbour:
        own = Api(node.api.url, box.record["token"])
        assert call(own, "run_python_cell", code="1")["sandbox_id"] == box.id

        assert post(own, "run_python_cell", code="1", sandbox_id=neighbour.id).status in (403, 404)
        post(own, "execute_python", script="").refused(403, "permission_denied")
        post(own, "check_environment").refused(403, "permission_denied")
        reply = post(own, "run_python_cell", code="", dependencies=[package])
        reply.refused(403, "permission_denied")
        assert index.lookups(package) == 0


def test_the_command_line_calls_a_tool(node):
    result = node.cli("call", "execute_python", '{"script": "print(6 * 7)"}')
    assert result.returncode == 0
    assert result.stdout.startswith(b"--- stdout ---\n42\n")

    endless = b'{"script": "while True: pass", "timeout_seconds": 0.1}'
    result = node.cli("call", "execute_python", "-", "--json", stdin=endless)
    assert (result.returncode, json.loads(result.stdout)["structured"]["timed_out"]) == (1, True)
