"""Warm sandboxes: claiming, refilling and following demand."""

from concurrent.futures import ThreadPoolExecutor

from harness.host import jail_folders
from harness.machines import kill_machines, listed_ids
from harness.waiting import eventually
from pool.support import pool_node, pool_status, wait_for_stock


def burst(node, keys):
    def create(key):
        return node.api.request("POST", "/v1/sandboxes", {}, {"Idempotency-Key": str(key)}).ok(201)

    with ThreadPoolExecutor(len(keys)) as threads:
        return list(threads.map(create, keys))


def test_a_create_takes_a_warm_sandbox_and_the_pool_refills(site, home):
    with pool_node(site, home, warm=2) as node:
        wait_for_stock(node, 2)
        box = node.api.create(env={"MINE": "yes"}, labels={"a": "b"})

        assert (box.record["source"], box.record["labels"]) == ("warm", {"a": "b"})
        assert box.output("echo $MINE $HOSTNAME") == f"yes {box.id}\n"
        wait_for_stock(node, 2)
        assert (pool_status(node)["hits"], pool_status(node)["misses"]) == (1, 0)
        assert listed_ids(node.api) == [box.id]


def test_another_shape_does_not_draw_on_the_pool(site, home):
    with pool_node(site, home, warm=1) as node:
        wait_for_stock(node, 1)
        assert node.api.create(disk_mb=64).record["source"] == "cold"
        assert pool_status(node)["hits"] == 0


def test_the_target_follows_demand_and_falls_back(site, home):
    with pool_node(site, home, idle_seconds=2, warm=1, warm_max=3) as node:
        wait_for_stock(node, 1)
        with ThreadPoolExecutor(1) as thread:
            creates = thread.submit(burst, node, range(12))
            eventually(lambda: pool_status(node)["target"] == 3)
        assert {record["source"] for record in creates.result()} == {"warm", "cold"}

        wait_for_stock(node, 1)
        eventually(lambda: len(jail_folders(node.data_dir)) == 12 + 1)


def test_a_used_sandbox_never_returns(site, home):
    with pool_node(site, home, warm=1) as node:
        ids = set()
        for _ in range(4):
            wait_for_stock(node, 1)
            with node.api.create() as box:
                assert box.output("ls -A /work; touch /work/used") == ""
                ids.add(box.id)
        assert len(ids) == 4


def test_a_warm_machine_that_dies_is_replaced(site, home):
    with pool_node(site, home, warm=1) as node:
        wait_for_stock(node, 1)
        kill_machines(node)
        eventually(lambda: "a warm sandbox ended" in node.log())

        wait_for_stock(node, 1)
        box = node.api.create()
        assert (box.record["source"], box.output("echo here")) == ("warm", "here\n")


def test_fifty_creates_at_once_with_retries_get_one_sandbox_each(site, home):
    keys = sorted([*range(50), *range(0, 50, 5), *range(0, 50, 10)])
    with pool_node(site, home, warm=10) as node:
        wait_for_stock(node, 10)
        records = burst(node, keys)

        pairs = {(key, record["id"]) for key, record in zip(keys, records, strict=True)}
        assert len(pairs) == 50
        assert sorted(listed_ids(node.api)) == sorted(sandbox_id for _, sandbox_id in pairs)
        assert sum(record["source"] == "warm" for record in records) >= 10
        wait_for_stock(node, 10)
        assert len(jail_folders(node.data_dir)) == 50 + 10
    assert jail_folders(node.data_dir) == []


def test_warm_and_cold_sandboxes_both_have_the_warm_up_done(site, home):
    warmup = [["sh", "-c", "echo one > log"], ["sh", "-c", "echo two >> log"]]
    for warm, source in [(0, "cold"), (1, "warm")]:
        with pool_node(site, home, warm=warm, warmup=warmup) as node:
            wait_for_stock(node, warm)
            box = node.api.create()
            assert (box.record["source"], box.output("cat log")) == (source, "one\ntwo\n")


def test_a_failing_warm_up_is_named_and_leaks_nothing(site, home):
    with pool_node(site, home, warm=1, warmup=[["ls", "/absent"]]) as node:
        refusal = node.api.request("POST", "/v1/sandboxes").refused(422, "image_unavailable")
        for message in (refusal, eventually(lambda: pool_status(node).get("error"))):
            assert '"ls /absent" ended with code 2' in message
            assert "No such file" in message
        eventually(lambda: not jail_folders(node.data_dir))
