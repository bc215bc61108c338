"""Images, on a node whose cache is its own, since a prune reaches all that a cache holds."""

from dataclasses import replace

import pytest
from harness import oci
from harness.api import Sandbox
from harness.archives import file
from harness.machines import plain_config
from harness.node import Node
from sdk.callers import Http
from sdk.results import column, holds


@pytest.fixture(scope="module")
def own_node(site, scratch, node):
    """It has the usual node's token, which is the one that the drivers get."""
    apart = replace(site, cache=scratch / "sdk-images-cache")
    config = plain_config(python={"warm": 0})
    with Node(apart, scratch / "sdk-images", config, {"CLOCHE_TOKEN": node.api.token}) as running:
        yield running


@pytest.fixture
def sdk(driver_for, language, own_node):
    return driver_for(language, own_node.api.url)


@pytest.fixture
def http(own_node):
    return Http(own_node.api)


@pytest.fixture(scope="module")
def shell_image(own_node):
    return oci.load(own_node.api, "shell", oci.marked("loaded", Env=["PATH=/bin"]))["name"]


def tiny(mark, **run):
    return oci.Image(oci.layer(file("mark", mark.encode())), **run)


def test_an_image_is_loaded_named_again_and_deleted(sdk, both, name):
    first, second = f"example.com/team/{name}:v1", f"example.com/{name}/alias:v2"
    wanted = tiny(name, Env=["WHO=me"], WorkingDir="/app", User="7")
    archive = oci.archive({"other": tiny("other"), "wanted": wanted})

    loaded = sdk.call("loadImage", name=first, tag="wanted", data=archive)
    assert holds(loaded, name=first, origin="named", digest=wanted.digest, reused=False)
    assert holds(loaded["config"], workdir="/app", user="7")
    assert loaded["config"]["env"]["WHO"] == "me"
    assert both.call("getImage", name=first) == loaded
    assert loaded in both.call("listImages")

    alias = sdk.call("importImage", source=wanted.digest, name=second)
    assert alias == loaded | {"name": second, "reused": True}
    assert both.fail("deleteImage", name=wanted.digest)["code"] == "conflict"

    assert sdk.call("deleteImage", name=first) is None
    assert both.fail("getImage", name=first)["code"] == "not_found"
    assert both.call("getImage", name=wanted.digest)["digest"] == wanted.digest

    assert sdk.call("deleteImage", name=second) is None
    assert wanted.digest not in column(both.call("listImages"), "digest")


def test_a_prune_takes_the_image_that_lost_its_name(sdk, both, own_node, name):
    old, new = tiny(f"old {name}"), tiny(f"new {name}")
    for image in (old, new):
        oci.load(own_node.api, name, image)
    assert holds(both.call("getImage", name=old.digest), origin="unnamed", name=None)

    pruned = sdk.call("pruneImages")
    assert pruned["digests"] == [old.digest] and pruned["freed_bytes"] > 0
    assert sdk.call("pruneImages") is None
    assert both.call("getImage", name=name)["digest"] == new.digest


def test_an_image_is_made_of_a_sandbox_and_started(sdk, own_node, shell_image, labels, name):
    source = own_node.api.create(image=shell_image, labels=labels)
    source.put("/note", name.encode()).ok()

    made = sdk.call("createImage", source, name=name, env={"WHO": "me"}, workdir="/bin", user="7")
    assert holds(made, name=name, origin="named")

    copy = Sandbox(own_node.api, sdk.call("createSandbox", image=name, labels=labels))
    assert copy.record["image_digest"] == made["digest"]
    assert copy.output("echo $WHO $PWD $(id -u); cat /note") == f"me /bin 7\n{name}"


def test_a_load_under_a_bad_name_is_refused_while_it_is_sent(sdk):
    error = sdk.fail("loadImage", name="Not A Name", data=bytes(1 << 20))
    assert error["code"] == "invalid_argument" and "Not A Name" in error["message"]
