"""`cloche plugin new` writes a project that builds, passes its test, loads and does its job."""

import json
import os

import pytest
from harness.egress import allowing
from harness.projects import build_project, succeed
from harness.waiting import eventually
from kit.support import HOST, entries_of, fetch, node_with

NAME = "my-2nd"


@pytest.fixture
def new(installed, home):
    def write_build_and_test(kind):
        result = installed.run(["plugin", "new", kind, NAME], home)
        assert (result.returncode, result.stdout) == (0, f"{NAME}\n".encode()), result.stderr

        build = build_project(home / NAME)
        folders = {"CLOCHE_DATA_DIR": str(home / "data"), "CLOCHE_CACHE_DIR": str(installed.cache)}
        test = ["ctest", "--test-dir", build, "--output-on-failure", "--no-tests=error"]
        succeed(*test, env=os.environ | folders)
        return entries_of(home / NAME)

    return write_build_and_test


def test_an_egress_policy(installed, home, new, origin):
    with node_with(installed, home, new("egress-policy"), "blocked.example") as node:
        box = node.api.create(egress=allowing("*"))
        assert fetch(box, origin) == "hello"
        assert "the host is blocked" in fetch(box, origin, "blocked.example")


def test_a_secret_provider(installed, home, new, origin):
    entries = new("secrets")
    entries[NAME]["values"] = {"one": "sesame"}
    binding = {"hosts": [HOST], "ports": [origin.port], "allow_plaintext": True}
    entries["egress-proxy"] = {"secrets": {"api": {"provider": NAME, "key": "one", **binding}}}

    with node_with(installed, home, entries) as node:
        assert fetch(node.api.create(egress=allowing(secrets=["api"])), origin) == "hello"
    assert origin.requests[-1].headers["Authorization"] == "Bearer sesame"


def test_a_tool(installed, home, new):
    with node_with(installed, home, new("tool")) as node:
        result = node.cli("call", NAME, '{"name": "you"}')
    assert json.loads(result.stdout) == {"text": "Hello, you"}


def test_a_backend(installed, home, new):
    with node_with(installed, home, new("backend")) as node:
        assert node.api.create(backend=NAME).output("echo $MADE_BY") == f"{NAME}\n"
        assert node.api.create(backend="auto").current()["backend"] != NAME


def test_a_store(installed, home, new):
    with node_with(installed, home, new("store")) as node:
        checkpoint = node.api.create().checkpoint()
        assert len(list((node.data_dir / "plugins" / NAME / "whole").iterdir())) == 1
        node.api.delete("checkpoints", checkpoint["id"]).ok(204)
        eventually(lambda: not list((node.data_dir / "plugins" / NAME / "whole").iterdir()))


def test_a_listener(installed, home, new):
    with node_with(installed, home, new("events")) as node:
        box = node.api.create()
        eventually(lambda: f"{NAME}: {box.id} was created" in node.log())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["secrest", "mine"], 'did you mean "secrets"'),
        (["common", "mine"], "is not a kind of plugin"),
        (["../plugins", "mine"], "is not a kind of plugin"),
        (["tools", "My Plugin"], "lower-case letters"),
        (["tools", "../up"], "lower-case letters"),
        (["tools", "1st"], "begin with a letter"),
        (["tools", "http"], 'a plugin "http" of its own'),
        (["tools", "taken"], "is in the way"),
        (["tools", "mine", "--dir", "taken/file"], "is in the way"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(installed, home, arguments, complaint):
    (home / "taken").mkdir()
    (home / "taken/file").write_text("mine")

    result = installed.run(["plugin", "new", *arguments], home)
    assert (result.returncode, result.stdout) == (1, b"")
    assert complaint in result.stderr.decode()
    assert sorted(home.rglob("*")) == [home / "taken", home / "taken/file"]
    assert (home / "taken/file").read_text() == "mine"
