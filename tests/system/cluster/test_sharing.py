"""Checkpoints, templates and images that one node makes and another uses."""

import secrets
from contextlib import ExitStack, contextmanager

from harness import oci
from harness.cluster import until_together
from harness.processes import start
from harness.snapshots import assert_all_differ
from harness.targets import SMALL
from harness.thoroughness import only_if_thorough
from harness.waiting import eventually
from images.support import new_image, without_images

from cluster.support import counting_vm, killed, snapshots_in, until_seen


@contextmanager
def other_cluster(cluster, sites):
    """Members by these names, which share only the servers with the usual ones."""
    prefix = f"/{secrets.token_hex(4)}"
    with ExitStack() as stack:
        members = [cluster.new_member(name, site) for name, site in sites.items()]
        for member in members:
            member.config["plugins"]["cluster-etcd"]["prefix"] = prefix
            stack.enter_context(member)
            stack.callback(lambda one=member: print(one.log()))
        until_together(*members)
        yield members


def test_a_checkpoint_is_branched_on_another_node_with_its_memory(cluster, one, two, three):
    vm, counter = counting_vm(one)
    checkpoint = three.reach(vm).checkpoint(name="counting")
    assert two.api.all("checkpoints") == [checkpoint]

    branch = three.api.create(checkpoint="counting")
    assert (branch.record["node"], branch.record["parent_id"]) == ("three", vm.id)
    reports = [counter.report(vm, 10), counter.report(branch, 100)]
    assert [report["count"] for report in reports] == [11, 101]
    assert_all_differ(reports)

    # The memory that it has never touched is neither sent nor filled.
    folder = three.data_dir / "snapshots/v1" / checkpoint["id"]
    copies = [path.stat() for path in folder.iterdir()]
    half = sum(copy.st_size for copy in copies) / 2
    assert cluster.s3.objects()[checkpoint["id"]] < half
    assert sum(copy.st_blocks * 512 for copy in copies) < half

    two.api.delete("checkpoints", "counting").ok(204)
    assert [member.api.all("checkpoints") for member in cluster.members] == [[]] * 3
    assert snapshots_in(cluster.s3) == {}
    assert counter.add(branch, 1) == 102


def test_a_template_is_replaced_and_deleted_for_all_nodes_at_once(cluster, one, two, three):
    for maker, user in ((one, two), (two, three), (three, two)):
        box = maker.api.create(env={"MAKER": maker.name})
        box.put("note", maker.name.encode()).ok()
        template = box.promote("ready")

        copy = user.api.create(template="ready")
        assert copy.record["node"] == user.name
        assert copy.output("cat note; echo '' $MAKER") == f"{maker.name} {maker.name}\n"
        assert list(snapshots_in(cluster.s3)) == [template["id"]]

    one.api.delete("templates", "ready").ok(204)
    for member in cluster.members:
        member.api.try_create(template="ready").refused(404, "not_found")


def test_a_pool_fills_from_a_template_that_another_node_makes(one, two, three):
    two.set_pools({"template": "ready", "warm": 1})
    box = one.api.create()
    box.put("note", b"warmed").ok()
    box.promote("ready")
    until_seen(three, lambda node: [pool["warm"] for pool in node["pools"]] == [1], "two")

    copy = three.api.create(template="ready")
    assert (copy.record["node"], copy.record["source"]) == ("two", "warm")
    assert copy.output("cat note") == "warmed"


def test_a_checkpoint_expires_everywhere(cluster, one):
    one.api.create().checkpoint(ttl_seconds=0.3)
    eventually(lambda: not any(member.api.all("checkpoints") for member in cluster.members))
    eventually(lambda: not snapshots_in(cluster.s3))


def test_an_image_that_only_one_node_had_goes_with_its_checkpoint(cluster, site, home):
    sites = {name: without_images(site, home / name) for name in ("first", "second")}
    with other_cluster(cluster, sites) as (first, second):
        image = new_image()
        oci.load(first.api, "rare", image)
        box = second.api.create(image="rare")
        assert box.record["node"] == "first"
        box.output("echo kept > /note")
        checkpoint = box.checkpoint()
        box.remove()

        with killed(first):
            branch = second.api.create(checkpoint=checkpoint["id"])
            assert branch.output("cat /mark /note") == f"{image.mark}kept\n"
            assert branch.record["image_digest"] == checkpoint["image_digest"]
            second.api.delete("checkpoints", checkpoint["id"]).ok(204)
        assert first.api.all("checkpoints") == []


def test_a_microvm_moves_between_nodes_that_have_each_imported_its_image(cluster, site, home):
    sites = {name: without_images(site, home / name) for name in ("first", "second")}
    with other_cluster(cluster, sites) as (first, second):
        image = new_image()
        for member in (first, second):
            oci.load(member.api, "usual", image)
        vm = first.api.create(backend="microvm", image="usual", **SMALL)
        process = start(vm, "read name; cat $name; echo")

        assert first.drain()["moved"] == {vm.id: "second"}
        process.write(b"/mark\n").ok()
        assert process.first_line() == image.mark


@only_if_thorough
def test_a_node_with_an_empty_cache_branches_a_microvm_of_the_default_image(cluster, site, home):
    sites = {"first": site, "second": without_images(site, home)}
    with other_cluster(cluster, sites) as (first, second):
        vm, counter = counting_vm(first)
        checkpoint = vm.checkpoint()
        branch = second.api.create(checkpoint=checkpoint["id"])
        assert (branch.record["node"], counter.add(branch, 1)) == ("second", 2)
        second.api.delete("checkpoints", checkpoint["id"]).ok(204)
        digest = checkpoint["image_digest"].removeprefix("sha256:")
        assert f"{digest} from the shared store" in second.log()
