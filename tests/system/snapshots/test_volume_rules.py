"""Volumes: who may hold one, and what it keeps. The conformance tests have the rest."""

import os
import signal

import pytest
from harness.snapshots import using, vmm_of
from harness.waiting import eventually
from snapshots.support import at_once, each_backend, ids

WRITE, READ = [using("data")], [using("data", read_only=True)]


@pytest.fixture
def volume(api):
    return api.create_volume("data")


def holders(api):
    record = api.get("volumes", "data").ok()
    return record.get("writer"), sorted(record.get("readers", []))


def test_a_name_is_taken_until_its_volume_is_deleted_and_then_starts_empty(api, volume):
    assert volume["size_mb"] == api.info()["defaults"]["disk_mb"]
    assert api.all("volumes") == [api.get("volumes", "data").ok()] == [volume]
    assert "data" in api.request("POST", "/v1/volumes", {"name": "data"}).refused(409, "conflict")
    with api.create(volumes=WRITE) as box:
        box.output("touch /data/old")

    api.delete("volumes", "data").ok(204)
    api.create_volume("data")
    assert api.create(volumes=WRITE).output("find /data -name old") == ""


@pytest.mark.usefixtures("volume")
def test_it_has_one_writer_or_many_readers_and_a_refusal_names_the_holder(api):
    with api.create(volumes=WRITE) as writer:
        assert (holders(api), writer.record["volumes"]) == ((writer.id, []), WRITE)
        uses = [api.try_create(volumes=wish) for wish in (WRITE, READ)]
        for reply in [*uses, api.delete("volumes", "data")]:
            assert writer.id in reply.refused(409, "conflict")

    first, second = at_once(lambda _: api.create(volumes=READ), range(2))
    assert holders(api) == (None, sorted([first.id, second.id]))
    first.remove()
    for reply in (api.try_create(volumes=WRITE), api.delete("volumes", "data")):
        assert second.id in reply.refused(409, "conflict")


@pytest.mark.usefixtures("volume")
def test_of_writers_that_come_together_one_gets_it(api):
    replies = at_once(lambda _: api.try_create(volumes=WRITE), range(5))
    assert sorted(reply.status for reply in replies) == [201, 409, 409, 409, 409]
    assert ids(api.all("sandboxes")) == [holders(api)[0]]


@pytest.mark.usefixtures("volume")
def test_a_create_that_fails_holds_nothing(api):
    api.try_create(volumes=[*WRITE, using("absent", "/other")]).refused(404, "not_found")
    api.try_create(volumes=WRITE, image="absent").refused(422, "image_unavailable")
    assert holders(api) == (None, [])


@each_backend
def test_four_volumes_stay_apart_and_are_flushed_when_the_lease_ends(api, backend):
    names = ["a", "b", "c", "d"]
    for name in names:
        api.create_volume(name, size_mb=16)
    writer = api.create(backend=backend, volumes=[using(name, f"/v/{name}") for name in names])
    writer.output("for name in a b c d; do echo $name >/v/$name/note; done", user="user")
    writer.post("lease", ttl_seconds=0.01).ok()
    eventually(lambda: not any("writer" in volume for volume in api.all("volumes")))

    reversed_uses = [using(name, f"/v/{number}", True) for number, name in enumerate(names[::-1])]
    reader = api.create(backend=backend, volumes=reversed_uses)
    assert reader.output("echo $(cat /v/?/note) $(stat -c %U /v/0/note)") == "d c b a user\n"


@pytest.mark.usefixtures("volume")
def test_what_was_synced_outlasts_a_killed_vmm_even_for_a_reader(node, api):
    writer = api.create(backend="microvm", volumes=WRITE)
    writer.output("mkdir /data/new; echo synced >/data/new/note; sync /data/new/note /data/new")
    os.kill(vmm_of(node, writer), signal.SIGKILL)
    eventually(lambda: holders(api) == (None, []))

    for wish in (READ, WRITE):
        with api.create(backend="microvm", volumes=wish) as box:
            assert box.output("cat /data/new/note") == "synced\n"


@pytest.mark.usefixtures("volume")
def test_a_hibernated_writer_keeps_it_and_loses_nothing_even_if_it_never_wakes(api):
    writer = api.create(backend="microvm", volumes=WRITE)
    writer.output("echo one >/data/log")
    assert writer.post("checkpoints", contents="memory").refused(409, "conflict")
    writer.hibernate()
    assert writer.id in api.try_create(backend="microvm", volumes=READ).refused(409, "conflict")

    writer.output("echo two >>/data/log")
    writer.hibernate()
    writer.remove()
    assert api.create(backend="microvm", volumes=READ).output("cat /data/log") == "one\ntwo\n"


@pytest.mark.usefixtures("volume")
def test_a_checkpoint_leaves_the_volumes_out_and_a_branch_can_bring_its_own(api):
    with api.create(volumes=WRITE) as writer:
        writer.output("echo disk >note; echo volume >/data/note")
        checkpoint = writer.checkpoint()["id"]

    plain = api.create(checkpoint=checkpoint)
    assert not plain.record.get("volumes")
    assert plain.exec("cat note /data/note")["stdout"] == "disk\n"
    joined = api.create(checkpoint=checkpoint, volumes=WRITE)
    assert joined.output("cat note /data/note") == "disk\nvolume\n"


@pytest.mark.usefixtures("volume")
def test_a_branch_of_a_memory_can_have_a_volume(api, vm):
    vm.output("echo memory >/dev/shm/note")
    with api.create(checkpoint=vm.checkpoint()["id"], volumes=WRITE) as branch:
        branch.output("cp /dev/shm/note /data")
        assert branch.checkpoint()["contents"] == "disk"
    assert api.create(backend="microvm", volumes=READ).output("cat /data/note") == "memory\n"
