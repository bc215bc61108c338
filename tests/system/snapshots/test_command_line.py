"""The commands and flags for forks, checkpoints, hibernation, templates and volumes."""

import json
import socket

import pytest
from cli.support import Cli
from harness.api import Sandbox
from harness.mcp_client import McpServer
from harness.snapshots import seconds_left, using
from mcp_server.support import Box
from snapshots.support import ids


@pytest.fixture
def cli(site, home, node):
    return Cli(site, home, node.client_env())


def with_notice(cli, *arguments):
    """The stdout of a command that gets only the disk, without having asked for that."""
    result = cli.run(*arguments)
    assert result.returncode == 0 and b"the disk alone" in result.stderr, result
    return result.stdout.decode()


def test_fork_prints_its_childrens_ids_and_passes_on_its_flags(cli, api, box):
    flags = ["--count", 2, "--ttl", "5m", "--env", "A=b", "--label", "c=d", "--contents", "disk"]
    printed = cli.output("fork", box.id, *flags).splitlines()

    children = api.all("sandboxes", label="c=d")
    assert (len(printed), sorted(printed)) == (2, sorted(ids(children)))
    for record in children:
        assert (record["parent_id"], Sandbox(api, record).output("echo $A")) == (box.id, "b\n")
        assert 200 < seconds_left(record) <= 300

    fork = cli.json("fork", box.id)
    assert (fork["contents"], len(fork["sandboxes"])) == ("disk", 1)
    assert fork["sandboxes"][0]["token"]


def test_hibernate_takes_several_and_exec_wakes_one(cli, api, vm):
    policy = ["--hibernate-after", "10m", "--archive-after", "1h"]
    other = cli.json("create", "--backend", "microvm", *policy)
    assert (other["hibernate_after_seconds"], other["archive_after_seconds"]) == (600, 3600)

    cli.output("hibernate", vm.id, other["id"])
    assert cli.output("ls").count("hibernated") == 2
    assert '"hibernated"' in cli.output("hibernate", vm.id, "--json")
    assert cli.output("exec", vm.id, "--", "echo", "awake") == "awake\n"
    assert [record["state"] for record in api.all("sandboxes")] == ["running", "hibernated"]


def test_checkpoints_are_made_listed_used_and_removed(cli, api, box):
    box.output("echo kept >note")
    named = with_notice(cli, "checkpoint", box.id, "--name", "saved", "--ttl", "5m").strip()
    other = cli.json("checkpoint", "create", api.create().id, "--contents", "disk")
    record = api.get("checkpoints", named).ok()
    assert 200 < seconds_left(record) <= 300

    assert cli.json("checkpoint", "ls") == [record, other]
    table = cli.output("checkpoint", "ls", box.id)
    assert named in table and "saved" in table and other["id"] not in table
    assert cli.output("run", "--checkpoint", "saved", "--", "cat", "note") == "kept\n"

    cli.output("checkpoint", "rm", "saved", other["id"])
    assert api.all("checkpoints") == []


def test_templates_are_made_listed_used_and_removed(cli, api, box):
    box.output("echo kept >note")
    assert with_notice(cli, "template", box.id, "--name", "app") == "app\n"
    assert cli.json("template", "create", box.id, "--name", "other")["contents"] == "disk"

    assert cli.json("template", "ls") == api.all("templates")
    assert "other" in cli.output("template", "ls")
    assert Sandbox(api, cli.json("create", "--template", "app")).output("cat note") == "kept\n"

    cli.output("template", "rm", "app", "other")
    assert api.all("templates") == []


def test_volumes_are_made_listed_used_and_removed(cli, api):
    assert cli.output("volume", "create", "data") == "data\n"
    assert cli.json("volume", "create", "sized", "--size", "1G")["size_mb"] == 1024
    cli.output("run", "--volume", "data:/data", "--", "sh", "-c", "echo kept >/data/note")

    reader = Sandbox(api, cli.json("create", "--volume", "data:/in:ro", "--volume", "sized:/out"))
    assert reader.record["volumes"] == [using("data", "/in", True), using("sized", "/out")]
    assert reader.output("cat /in/note") == "kept\n"
    assert cli.json("volume", "ls") == api.all("volumes")
    assert "sized" in cli.output("volume", "ls")
    assert reader.id in cli.complaint(1, "volume", "rm", "data")

    reader.remove()
    cli.output("volume", "rm", "data", "sized")
    assert api.all("volumes") == []


@pytest.mark.parametrize(
    ("line", "exit_code", "cause"),
    [
        ("fork", 2, "required"),
        ("fork absent", 1, "absent"),
        ("fork {id} --contents all", 1, "--contents"),
        ("fork {id} --contents memory", 1, "namespace"),
        ("hibernate {id}", 1, "namespace"),
        ("checkpoint rm absent", 1, "absent"),
        ("template {id}", 1, "--name"),
        ("template rm absent", 1, "absent"),
        ("volume create data --size big", 1, "--size"),
        ("run --volume data -- true", 125, "NAME:DST"),
        ("run --template absent -- true", 125, "absent"),
    ],
)
def test_a_mistake_is_named(cli, box, line, exit_code, cause):
    result = cli.run(*line.format(id=box.id).split())
    assert (result.returncode, result.stdout) == (exit_code, b"")
    assert cause in result.stderr.decode()


def test_flags_that_need_the_running_node_find_it_without_a_url(site, node, api, box):
    box.output("echo kept >note")
    box.promote("app")
    box.checkpoint(name="saved")
    api.create_volume("data")
    env = {"CLOCHE_TOKEN": api.token}

    local = Cli(site, node.home, env)
    assert local.output("run", "--checkpoint", "saved", "--", "cat", "note") == "kept\n"
    assert local.output("run", "--volume", "data:/in", "--", "stat", "-c%a", "/in") == "1777\n"
    with McpServer(site, node.home, "--template", "app", env=env) as server:
        assert Box(server).output("cat note") == "kept\n"


def test_with_no_node_those_flags_name_the_remedy(site, home):
    """The announcement leads to a port of ours, so that the default address is not dialled."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        endpoint = {"protocol": "http", "url": f"http://127.0.0.1:{reserved.getsockname()[1]}"}
        announcement = {"version": 1, "endpoints": [endpoint]}
        (site.own(home / "data") / "node.json").write_text(json.dumps(announcement))

        cli = Cli(site, home, {"CLOCHE_TOKEN": "any"})
        assert "cloche serve" in cli.complaint(125, "run", "--template", "app", "--", "true")
