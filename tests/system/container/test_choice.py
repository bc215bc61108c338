"""When the backend is chosen, what it claims, and what is said when there is no engine."""

import json
import socket

import pytest
from container.support import container_ids, engine_config, on_each_runtime, on_runsc
from harness.machines import write_config


def given(box):
    return box.record["backend"], box.record["isolation"]


def doctor(site, home, config):
    """Its findings by subject. A backend that cannot be used is no failure."""
    result = site.run(["doctor", "--json", "--config", write_config(home, config)], home)
    assert result.returncode == 0, result
    return {finding["subject"]: finding for finding in json.loads(result.stdout)}


@pytest.fixture(params=["absent", "dead"])
def no_engine(request, home):
    """The path of a socket that was never made, or that nobody listens on any more."""
    path = home / "engine.sock"
    if request.param == "dead":
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(path))
    return path


def test_auto_prefers_namespace_to_runc(engine, start_node):
    node = start_node(engine_config(engine.socket, "auto"))
    assert "container" in [backend["name"] for backend in node.api.info()["backends"]]
    assert given(node.api.create()) == ("namespace", "namespace")


@on_runsc
def test_auto_takes_gvisor_only_when_asked_for_that_much(engine, start_node):
    node = start_node(engine_config(engine.socket, "auto"))
    assert given(node.api.create()) == ("namespace", "namespace")
    assert given(node.api.create(min_isolation="gvisor")) == ("container", "gvisor")


def test_runc_is_refused_to_whoever_asks_for_gvisor(engine, node):
    message = node.api.try_create(min_isolation="gvisor").refused(422, "unsupported")
    assert "the container backend gives only namespace" in message


def test_a_runtime_that_the_engine_ignores_is_not_passed_off_as_gvisor(engine, start_node):
    node = start_node(engine_config(engine.socket, runtime="runsc"))
    reply = node.api.try_create()

    assert reply.status >= 400
    assert "did not start this container under gVisor" in reply.json()["error"]["message"]
    assert (node.api.all("sandboxes"), container_ids(engine)) == ([], set())


@pytest.mark.parametrize("variable", ["DOCKER_HOST", "CONTAINER_HOST"])
def test_the_usual_variables_name_the_engine(engine, start_node, variable):
    config = engine_config(engine.socket)
    del config["plugins"]["container"]
    node = start_node(config, {"DOCKER_HOST": None} | {variable: f"unix://{engine.socket}"})
    assert "container" in [backend["name"] for backend in node.api.info()["backends"]]


def test_a_missing_engine_is_named_and_breaks_no_other_backend(no_engine, start_node):
    node = start_node(engine_config(no_engine, "auto"))
    message = node.api.try_create(backend="container").refused(422, "unsupported")

    for words in ("container engine", str(no_engine), "podman system service"):
        assert words in message
    assert node.api.create().output("echo here") == "here\n"


@on_each_runtime
def test_doctor_names_the_engine_its_runtime_and_the_limit_that_it_lacks(
    site, home, engine, target
):
    findings = doctor(site, home, engine_config(engine.socket))

    assert findings["container engine"]["verdict"] == "ok"
    for words in (str(engine.socket), target.runtime, f"isolation {target.isolation}"):
        assert words in findings["container engine"]["detail"]
    assert findings["container limits"]["detail"].endswith("cannot enforce disk_mb")
    assert findings["default backend"]["detail"] == f"container, with isolation {target.isolation}"


def test_doctor_says_how_to_get_an_engine(site, home, no_engine):
    findings = doctor(site, home, engine_config(no_engine, "auto"))
    (finding,) = (one for one in findings.values() if str(no_engine) in one["detail"])

    assert finding["verdict"] == "limited"
    assert "podman system service" in finding["detail"]
