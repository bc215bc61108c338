"""A node is killed, and comes back."""

from http.client import IncompleteRead

import pytest
from harness.duplex import LiveCommand, OpenRequest
from harness.probes import MIB
from harness.processes import until_sleepers
from harness.waiting import eventually

from cluster.support import archived_vm, ids, killed, runners, until_gone, until_titled


def test_the_cluster_goes_on_without_a_killed_node(cluster, one, two, three):
    vm, counter = archived_vm(cluster, one)
    running, abandoned = one.api.create(), one.api.create()
    running.put("note", b"kept").ok()
    checkpoint = running.checkpoint()
    until_titled(cluster, running, abandoned)

    with killed(one):
        two.reach(running).try_exec("true").refused(503, "no_capacity")
        assert "one" in two.api.request("GET", "/v1/sandboxes").ok()["incomplete"]
        assert two.api.create().output("echo new") == "new\n"

        until_gone(one, two, three)
        for member in (two, three):
            assert '"one"' in member.reach(running).try_exec("true").refused(410, "sandbox_lost")
        three.reach(abandoned).remove()
        two.api.get("sandboxes", abandoned.id).refused(404, "not_found")
        assert three.api.create(checkpoint=checkpoint["id"]).output("cat note") == "kept"

        # It is taken over before anybody asks for it.
        eventually(lambda: vm.id in ids(two.api.all("sandboxes")))
        assert [counter.add(member.reach(vm), 1) for member in (two, three)] == [2, 3]
        (heir,) = runners(cluster)

    # The old node still has its record of the archive, and a copy in its cache.
    assert counter.add(vm, 1) == 4
    assert runners(cluster) == [heir] == [vm.current()["node"]]
    cluster.until_whole()
    assert ids(one.api.all("sandboxes")).count(vm.id) == 1
    assert three.reach(running).output("cat note") == "kept"


def test_the_death_of_the_dialled_node_cancels_its_calls(one, three):
    box = one.api.create()
    box.put("note", b"old").ok()
    afar = three.reach(box)
    with (
        LiveCommand(afar, "sleep 3000"),
        OpenRequest(afar.api, "PUT", afar.file_route("note")) as upload,
    ):
        upload.send(bytes(MIB))
        eventually(lambda: box.output("find . -type f -size +100k"))
        until_sleepers(box, 1)
        with killed(three):
            until_sleepers(box, 0)
            eventually(lambda: box.output("ls -A") == "note\n")
    assert box.get("note").body == b"old"


def test_the_death_of_the_owner_is_not_taken_for_the_end_of_a_download(one, two):
    box = two.reach(one.api.create())
    box.output("truncate -s 1G big")
    connection = box.api.connect()
    connection.request("GET", box.file_route("big"), headers=box.api.headers())
    with connection.getresponse() as download:
        assert download.read(MIB) == bytes(MIB)
        with killed(one), pytest.raises(IncompleteRead):
            download.read()
    connection.close()
    assert box.output("echo back") == "back\n"
