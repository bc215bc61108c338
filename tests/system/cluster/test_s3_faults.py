"""S3 fails in the middle of a transfer. A relay in front of the real server makes it so."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import Reply
from harness.cluster import PART_MB
from harness.cluster_relay import Exchange
from harness.waiting import PATIENCE, eventually

from cluster.support import counting_vm, killed, snapshots_in

CHECKSUM = "md5sum noise"


@pytest.fixture
def box(two):
    """Its image is in the bucket already, and its checkpoints have at least three parts."""
    box = two.api.create()
    two.api.delete("checkpoints", box.checkpoint()["id"]).ok(204)
    box.output(f"head -c {2 * PART_MB + 1}M /dev/urandom > noise")
    return box


def faulty(is_victim, fault, times=float("inf")):
    """What the relay is to do, and a list that gets an entry for each fault."""
    struck = []

    def serve(exchange):
        if is_victim(exchange) and len(struck) < times:
            struck.append(exchange.path)
            fault(exchange)
        else:
            exchange.pass_on()

    return serve, struck


def is_second_part(exchange):
    return exchange.part == 2


def is_completion(exchange):
    return exchange.is_completion


def is_bulk_download(exchange):
    first, _, last = exchange.headers.get("Range", "=0-0").partition("=")[2].partition("-")
    return int(last) - int(first) > 1 << 20


def fail_after_the_status(exchange):
    exchange.refuse(200, "InternalError")


def assert_no_trace(cluster):
    assert [member.api.all("checkpoints") for member in cluster.members] == [[]] * 3
    assert snapshots_in(cluster.s3) == {}


@pytest.mark.parametrize(
    ("is_victim", "fault"),
    [
        (is_second_part, Exchange.break_half_way),
        (is_second_part, Exchange.refuse),
        (is_completion, Exchange.lose_the_answer),
        (is_completion, fail_after_the_status),
    ],
)
def test_an_upload_outlasts_a_passing_fault(cluster, three, box, is_victim, fault):
    cluster.relay.serve, struck = faulty(is_victim, fault, times=2)
    checkpoint = box.checkpoint()
    assert len(struck) == 2
    assert cluster.s3.open_uploads() == []
    assert three.api.create(checkpoint=checkpoint["id"]).output(CHECKSUM) == box.output(CHECKSUM)


@pytest.mark.parametrize(
    ("is_victim", "fault"),
    [(is_second_part, Exchange.break_half_way), (is_completion, Exchange.lose_the_answer)],
)
def test_a_lasting_fault_leaves_no_half_checkpoint(cluster, box, is_victim, fault):
    cluster.relay.serve, _ = faulty(is_victim, fault)
    assert "S3" in box.post("checkpoints").refused(503, "no_capacity")
    assert_no_trace(cluster)
    assert cluster.s3.open_uploads() == []

    cluster.relay.reset()
    assert [box.checkpoint()] == cluster.members[0].api.all("checkpoints")


def test_a_failed_upload_leaves_the_template_that_it_was_to_replace(cluster, three, box):
    box.put("note", b"old").ok()
    old = box.promote("ready")
    box.put("note", b"new").ok()

    cluster.relay.serve, _ = faulty(is_second_part, Exchange.refuse)
    box.post("templates", name="ready").refused(503, "no_capacity")
    assert three.api.all("templates") == [old]
    assert three.api.create(template="ready").output("cat note") == "old"


def test_an_upload_is_not_listed_while_it_runs_nor_after_its_node_is_killed(cluster, one, two):
    box = one.api.create()
    box.output(f"head -c {2 * PART_MB + 1}M /dev/urandom > noise")
    one.api.delete("checkpoints", box.checkpoint()["id"]).ok(204)

    released = threading.Event()
    cluster.relay.serve, struck = faulty(is_second_part, lambda _: released.wait(PATIENCE), times=1)
    with ThreadPoolExecutor() as threads:
        taking = threads.submit(two.reach(box).post, "checkpoints")
        try:
            eventually(lambda: struck)
            assert_no_trace(cluster)
            assert len(cluster.s3.open_uploads()) == 1
            with killed(one):
                assert "stopped answering" in taking.result().refused(500, "internal")
        finally:
            released.set()

    eventually(lambda: cluster.s3.open_uploads() == [])
    assert_no_trace(cluster)


def test_a_damaged_download_is_refused_and_a_sound_one_is_kept(cluster, three, box):
    def damage(exchange):
        reply = exchange.forward()
        exchange.answer(Reply(reply.status, reply.headers, reply.body[::-1]))

    checkpoint = box.checkpoint()["id"]
    cluster.relay.serve, _ = faulty(is_bulk_download, damage, times=1)
    assert "checksum" in three.api.try_create(checkpoint=checkpoint).refused(409, "conflict")

    cluster.relay.serve, struck = faulty(is_bulk_download, Exchange.lose_the_answer, times=1)
    assert three.api.create(checkpoint=checkpoint).output(CHECKSUM) == box.output(CHECKSUM)
    assert struck

    # Without its working copy, the node has the store's cache.
    shutil.rmtree(three.data_dir / "snapshots/v1" / checkpoint)
    cluster.relay.serve, struck = faulty(is_bulk_download, Exchange.refuse)
    assert three.api.create(checkpoint=checkpoint).output(CHECKSUM) == box.output(CHECKSUM)
    assert not struck


def test_a_drain_without_s3_leaves_the_sandbox_running(cluster, one):
    vm, counter = counting_vm(one)
    cluster.relay.serve, _ = faulty(lambda exchange: exchange.command == "PUT", Exchange.refuse)
    assert "S3" in one.drain()["remaining"][vm.id]
    assert (vm.state(), counter.add(vm, 1)) == ("running", 2)
