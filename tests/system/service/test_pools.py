"""Retuning pools while the node runs."""

import json
import re

import pytest
from harness.host import jail_folders
from harness.waiting import eventually
from service.support import DISK_MB, holdings, over_quota, printed


@pytest.fixture
def node(node):
    yield node
    set_pools(node).ok()


def set_pools(node, *pools, **more):
    return node.api.request("PUT", "/v1/pools", {"pools": pools, **more})


def until_stocked(node, *counts):
    eventually(lambda: node.stock() == [(count, count) for count in counts])


def test_a_pool_is_added_grown_shrunk_and_removed(node):
    for warm in (1, 3, 1):
        (status,) = set_pools(node, {"warm": warm}).ok()["pools"]
        assert status["target"] == warm
        until_stocked(node, warm)
        eventually(lambda warm=warm: len(jail_folders(node.data_dir)) == warm)

    assert set_pools(node).ok()["pools"] == []
    eventually(lambda: not jail_folders(node.data_dir))
    assert node.api.create().record["source"] == "cold"


def test_a_warm_sandbox_is_nobodys_until_it_is_claimed_within_a_quota(node):
    own = node.enrol(max_sandboxes=1)
    set_pools(node, {"warm": 2}).ok()
    until_stocked(node, 2)
    assert holdings(own)["sandboxes"] == 0

    record = own.create().record
    assert (record["source"], record["tenant"]) == ("warm", own.name)
    over_quota(own.try_create())


def test_new_warm_up_commands_replace_the_stock(node):
    for word in ("old", "new"):
        set_pools(node, {"warm": 1, "warmup": [["sh", "-c", f"echo {word} >mark"]]}).ok()
        until_stocked(node, 1)
        assert node.api.create().get("mark").body.decode() == f"{word}\n"
        until_stocked(node, 1)


def test_the_pool_of_a_tenants_template_serves_no_other_of_that_name(node, red, blue):
    for api in (red, blue):
        with api.create() as box:
            box.put("mark", api.name.encode()).ok()
            box.promote("work")
    set_pools(node, {"template": "red/work", "warm": 1}).ok()
    until_stocked(node, 1)

    other, own = (api.create(template="work") for api in (blue, red))
    assert (other.get("mark").body, own.get("mark").body) == (b"blue", b"red")
    assert (other.record["source"] == "warm", own.record["source"] == "warm") == (False, True)


@pytest.mark.parametrize(
    ("bad", "naming"),
    [
        ({"backend": "namespaec"}, "namespaec"),
        ({"disk_mb": 32, "warm": 2, "warm_max": 1}, "warm_max"),
        ({"disk_mb": DISK_MB}, "same shape"),
        ({"wram": 1}, "wram"),
    ],
    ids=["backend", "bounds", "twice", "key"],
)
def test_one_bad_pool_changes_none(node, bad, naming):
    set_pools(node, {"warm": 0}).ok()
    assert naming in set_pools(node, {"warm": 1}, bad).refused(400, "invalid_argument")
    assert node.stock() == [(0, 0)]


def test_a_reload_undoes_a_retune_only_if_the_file_has_other_pools(node):
    set_pools(node, {"warm": 1}).ok()
    node.enrol()
    until_stocked(node, 1)

    node.config["plugins"]["pool"]["pools"] = [{"warm": 2}]
    assert node.reload() == []
    until_stocked(node, 2)


def test_the_command_line_changes_one_pool_and_keeps_the_rest(node):
    set_pools(node, {"warm": 0, "warmup": [["touch", "warmed"]]}).ok()
    printed(node.cli("pool", "set", "--warm", 0, "--disk", "32M"))
    printed(node.cli("pool", "set", "--warm", 1))

    def listed():
        pools = json.loads(printed(node.cli("pool", "ls", "--json")))
        return {one["shape"]["disk_mb"]: one["warm"] for one in pools}

    eventually(lambda: listed() == {DISK_MB: 1, 32: 0})
    assert re.search(r"^namespace +base .* 1 / 1 ", printed(node.cli("pool", "ls")), re.MULTILINE)
    assert node.api.create().get("warmed").status == 200
    assert b"--warm" in node.cli("pool", "set").stderr
