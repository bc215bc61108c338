"""Checkpoints: their records, lineage, names and expiry, and what a branch takes from one."""

import pytest
from harness.egress import allowing
from harness.snapshots import Counter, assert_all_differ, seconds_left, stored_folders
from harness.waiting import eventually
from snapshots.support import HOST, at_once, ids, reaches

SHAPE = ("backend", "image", "image_digest", "cpus", "memory_mb", "disk_mb")
LONGEST_CHAIN = 16


def shape_of(record):
    return [record[name] for name in SHAPE]


def test_a_record_describes_its_sandbox_and_can_be_found_by_it(api):
    red, blue = (api.create(labels={"team": team}, disk_mb=64) for team in ("red", "blue"))
    first, other, second = red.checkpoint(name="first"), blue.checkpoint(), red.checkpoint()

    assert shape_of(first) == shape_of(red.record)
    assert (first["name"], first["sandbox_id"], first["expires_at"]) == ("first", red.id, None)
    assert first["labels"] == {"team": "red"}
    assert first["size_bytes"] > 0

    red.remove()
    assert api.get("checkpoints", first["id"]).ok() == first
    assert api.all("checkpoints") == [first, other, second]
    assert api.all("checkpoints", sandbox_id=red.id) == [first, second]
    assert api.all("checkpoints", label="team=blue") == [other]
    assert api.all("checkpoints", sandbox_id=red.id, label="team=blue") == []


def test_lineage_runs_through_checkpoints_branches_and_forks(api, box):
    root, trunk = box.checkpoint(), box.checkpoint()
    branch = api.create(checkpoint=root["id"])
    twig = branch.checkpoint()
    leaf = branch.fork()[0].checkpoint()

    assert (branch.record["parent_id"], branch.record["checkpoint_id"]) == (box.id, root["id"])
    parents = [record.get("parent_id") for record in (root, trunk, twig, leaf)]
    assert parents == [None, root["id"], root["id"], twig["id"]]


def test_a_name_serves_as_an_id_while_only_one_has_it(api, box):
    name = "before the upgrade"
    box.output("echo one >note")
    first = box.checkpoint(name=name)
    assert api.get("checkpoints", name).ok() == first

    box.output("echo two >note")
    second = box.checkpoint(name=name)
    uses = [api.get("checkpoints", name), api.delete("checkpoints", name)]
    for reply in [*uses, api.try_create(checkpoint=name)]:
        message = reply.refused(409, "conflict")
        assert first["id"] in message and second["id"] in message

    api.delete("checkpoints", first["id"]).ok(204)
    branch = api.create(checkpoint=name)
    assert (branch.record["checkpoint_id"], branch.output("cat note")) == (second["id"], "two\n")
    api.delete("checkpoints", name).ok(204)
    assert api.all("checkpoints") == []


def test_an_expired_checkpoint_goes_with_its_files_and_its_branch_stays(node, api, box):
    box.output("echo kept >note")
    lasting = box.checkpoint(ttl_seconds=500)
    brief = box.checkpoint(ttl_seconds=1.5)
    branch = api.create(checkpoint=brief["id"])
    assert 400 < seconds_left(lasting) <= 500

    eventually(lambda: api.all("checkpoints") == [lasting])
    assert seconds_left(brief) <= 0
    api.try_create(checkpoint=brief["id"]).refused(404, "not_found")
    eventually(lambda: {folder.name for folder in stored_folders(node)} == {lasting["id"]})
    assert branch.output("cat note") == "kept\n"


def test_a_branch_has_the_shape_but_not_the_egress_labels_or_lease(api, origin):
    parent = api.create(disk_mb=64, egress=allowing(HOST), labels={"a": "b"}, ttl_seconds=100)
    checkpoint = parent.checkpoint()["id"]
    plain = api.create(checkpoint=checkpoint)
    allowed = api.create(checkpoint=checkpoint, egress=allowing(HOST), backend="namespace")

    assert shape_of(plain.record) == shape_of(parent.record)
    assert not plain.record.get("labels")
    assert seconds_left(plain.record) > 3500
    assert (reaches(plain, origin), reaches(allowed, origin)) == (False, True)


@pytest.mark.parametrize("wish", [{"backend": "microvm"}, {"image": "other"}, {"disk_mb": 64}])
def test_a_branch_of_another_shape_is_refused(api, box, wish):
    reply = api.try_create(checkpoint=box.checkpoint()["id"], **wish)
    assert next(iter(wish)) in reply.refused(400, "invalid_argument")


def test_a_branch_of_a_disk_can_have_other_memory(api, box):
    assert api.create(checkpoint=box.checkpoint()["id"], memory_mb=128).record["memory_mb"] == 128


def test_three_branches_of_a_memory_share_its_count_and_nothing_else(api, vm):
    counter = Counter(vm)
    counter.add(vm, 10)
    checkpoint = vm.checkpoint()["id"]
    assert counter.add(vm, 5) == 15

    branches = at_once(lambda _: api.create(checkpoint=checkpoint), range(3))
    reports = [counter.report(branch, 1) for branch in branches]
    assert [report["count"] for report in reports] == [11, 11, 11]
    assert {branch.record["source"] for branch in branches} == {"clone"}
    assert_all_differ(reports)

    for name, value in {"cpus": 2, "memory_mb": 512}.items():
        reply = api.try_create(checkpoint=checkpoint, **{name: value})
        assert name in reply.refused(400, "invalid_argument")


def test_more_checkpoints_in_a_row_than_a_chain_has_layers_lose_nothing(node, api, vm):
    checkpoints = []
    for number in range(LONGEST_CHAIN + 2):
        vm.output(f"echo {number} >>log; echo {number} >file-{number}; sync")
        checkpoints.append(vm.checkpoint())

    chains = [len(list(folder.glob("layer-*"))) for folder in stored_folders(node)]
    assert 1 < max(chains) <= LONGEST_CHAIN

    for number, checkpoint in enumerate(checkpoints):
        if number not in (3, LONGEST_CHAIN + 1):
            api.delete("checkpoints", checkpoint["id"]).ok(204)
    early, late = (api.create(checkpoint=one) for one in ids(api.all("checkpoints")))

    from_the_disk = "echo 3 >/proc/sys/vm/drop_caches; cat log; cat $(ls -v file-*)"
    for box, count in [(early, 4), (late, len(checkpoints)), (vm, len(checkpoints))]:
        assert box.output(from_the_disk).split() == [*map(str, range(count))] * 2
