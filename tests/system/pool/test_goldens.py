"""Golden snapshots: made once, shared between nodes, and refused when they are unfit."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from pool.support import pool_node, wait_for_stock

SHAPE = {"backend": "microvm", "memory_mb": 256, "disk_mb": 64}
WARMUP = [["sh", "-c", "cat /proc/sys/kernel/random/uuid > stamp"]]
BUILDING = "making a golden snapshot"


def vm_node(site, home, warm=0):
    return pool_node(site, home, **SHAPE, warm=warm, warmup=WARMUP)


def source_and_stamp(node):
    """Sandboxes have the same stamp if they come from the same golden."""
    with node.api.create(**SHAPE) as box:
        return box.record["source"], box.output("cat stamp")


def test_a_golden_is_warmed_up_once_and_serves_later_nodes_too(own_site, home):
    with vm_node(own_site, home / "first") as node:
        source, stamp = source_and_stamp(node)
        assert source == "clone"
        assert node.log().count(BUILDING) == 1

    with vm_node(own_site, home / "second", warm=1) as node, ThreadPoolExecutor(3) as threads:
        wait_for_stock(node, 1)
        results = threads.map(source_and_stamp, [node] * 3)
        assert set(results) == {("warm", stamp), ("clone", stamp)}
        assert BUILDING not in node.log()


def truncate(golden):
    os.truncate(golden / "memory", 1 << 20)


def make_foreign(golden):
    manifest = json.loads((golden / "manifest.json").read_text())
    (golden / "manifest.json").write_text(json.dumps(manifest | {"fingerprint": "0" * 64}))


@pytest.mark.parametrize(("damage", "reason"), [(truncate, "truncated"), (make_foreign, "foreign")])
def test_an_unfit_golden_is_refused_and_rebuilt(own_site, home, damage, reason):
    with vm_node(own_site, home) as node:
        _, old_stamp = source_and_stamp(node)
    (manifest,) = own_site.cache.glob("goldens/v1/*/manifest.json")
    damage(manifest.parent)

    with vm_node(own_site, home) as node:
        assert source_and_stamp(node)[0] == "cold"
        (refusal,) = (line for line in node.log().splitlines() if "refusing the golden" in line)
        assert reason in refusal

        source, stamp = source_and_stamp(node)
        assert source == "clone"
        assert stamp != old_stamp
