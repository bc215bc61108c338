"""Sandboxes end by themselves when their time is up."""

from datetime import UTC, datetime, timedelta

import pytest
from harness.duplex import LiveCommand
from harness.host import jail_folders
from harness.machines import listed_ids, machine_folder, plain_node
from harness.waiting import eventually


def lease(box, seconds):
    return box.api.request("POST", f"{box.path}/lease", {"ttl_seconds": seconds})


def time_left(record):
    return datetime.fromisoformat(record["expires_at"]) - datetime.now(UTC)


def has_expired(box):
    return box.api.request("GET", box.path).status == 410


def let_time_pass(api):
    """Returns once the node has acted on a lease that ends later than those made so far."""
    witness = api.create(ttl_seconds=0.2)
    eventually(lambda: has_expired(witness))


def test_expiry_needs_no_client_and_frees_the_machine(site, home):
    with plain_node(site, home) as node:
        box = node.api.create(ttl_seconds=0.2)
        eventually(lambda: not jail_folders(node.data_dir))

        replies = [
            node.api.request("GET", box.path),
            box.try_exec(":"),
            box.get("/"),
            lease(box, 9),
        ]
        for reply in replies:
            assert "ttl_seconds" in reply.refused(410, "sandbox_expired")
        assert listed_ids(node.api) == []
        node.api.request("DELETE", box.path).ok(204)


@pytest.mark.parametrize("seconds", [600, 0], ids=["longer", "endless"])
def test_a_new_lease_replaces_the_old(api, seconds):
    with api.create() as box:
        with LiveCommand(box, "echo; cat") as holder:
            holder.read(1)
            lease(box, 0.01).ok()
            lease(box, seconds).ok()

        let_time_pass(api)
        assert box.output("echo here") == "here\n"


def test_a_lease_counts_from_now(api):
    with api.create(ttl_seconds=7200) as box:
        assert timedelta(minutes=5) < time_left(lease(box, 600).ok()) <= timedelta(minutes=10)


def test_a_ttl_of_zero_never_expires(api):
    with api.create(ttl_seconds=0) as box:
        assert box.record["expires_at"] is None
        let_time_pass(api)
        assert not has_expired(box)


def test_a_waiting_command_postpones_expiry_until_it_ends(api):
    box = api.create()
    with LiveCommand(box, "echo; cat") as command:
        command.read(1)
        lease(box, 0.01).ok()
        let_time_pass(api)

        command.send(b"alive")
        command.end_body()
        assert command.read(5) == b"alive"
        assert command.result()["exit_code"] == 0
    eventually(lambda: has_expired(box))


def test_a_caller_who_hangs_up_no_longer_postpones_expiry(node, api):
    box = api.create()
    folder = machine_folder(node, box)
    with LiveCommand(box, "echo; sleep 1000") as command:
        command.read(1)
        lease(box, 0.01).ok()

    eventually(lambda: not folder.exists())
    assert has_expired(box)


def test_a_lease_needs_its_ttl(api, box):
    reply = api.request("POST", f"{box.path}/lease", {})
    assert "ttl_seconds" in reply.refused(400, "invalid_argument")


def test_the_operators_longest_ttl_bounds_creates_leases_and_the_default(site, home):
    with plain_node(site, home, {"max_ttl_seconds": 600}) as node:
        box = node.api.create()
        assert time_left(box.record) <= timedelta(seconds=600)
        lease(box, 600).ok()

        for seconds in (601, 0):
            create = node.api.request("POST", "/v1/sandboxes", {"ttl_seconds": seconds})
            for reply in (create, lease(box, seconds)):
                assert "max_ttl_seconds" in reply.refused(403, "permission_denied")
