"""Many lifecycles, with clients that stall or vanish, leave the node and its host as they began."""

import os
import time
from contextlib import closing, suppress

from harness.waiting import eventually
from pool.support import wait_for_stock
from soak.census import Census, complaints
from soak.clients import Crowd

LIFECYCLES = int(os.environ.get("CLOCHE_TEST_SOAK", "300"))
WARM_UP = 64

# How far a figure may rise, whatever the length. No other may rise at all.
ALLOWANCES = {
    "descriptors": 1,  # SQLite opens its log once more at the first checkpoint.
    "resident KiB": 32 * 1024,  # The heap keeps the room of its busiest moment.
    "stored KiB": 8 * 1024,  # So does the database, which remembers expired sandboxes.
}


def come_to_rest(node, census):
    """Only the pool's stock is left, and no record."""
    (pool,) = node.config["plugins"]["pool"]["pools"]

    def is_at_rest():
        for sandbox in census.expired():
            assert node.api.delete("sandboxes", sandbox).status in (204, 410)
        return not census.query("SELECT row FROM sandboxes") and len(census.jails()) == pool["warm"]

    eventually(is_at_rest)
    wait_for_stock(node, pool["warm"])


def steady_count(census):
    """The kernel frees some things a moment after their owner has gone."""
    counts = [census.take()]

    def repeats():
        counts.append(census.take())
        return counts[-1] == counts[-2]

    eventually(repeats)
    return counts[-1]


def risen(before, after, allowances):
    return [name for name in before if after[name] > before[name] + allowances.get(name, 0)]


def test_a_soak_leaves_everything_where_it_began(node, build):
    # The sanitizer's own memory grows with every address that the node touches.
    allowances = ALLOWANCES | ({"resident KiB": float("inf")} if build == "races" else {})
    wait_for_stock(node, node.config["plugins"]["pool"]["pools"][0]["warm"])

    with closing(Census(node)) as census:
        crowd = Crowd(node.api, after_each=census.note_new_jails)
        crowd.run(WARM_UP)
        come_to_rest(node, census)
        before = steady_count(census)

        began = time.monotonic()
        crowd.run(LIFECYCLES)
        seconds = time.monotonic() - began
        come_to_rest(node, census)
        with suppress(AssertionError):
            eventually(lambda: not risen(before, census.take(), allowances), 20)
        after = census.take()

    print(f"{LIFECYCLES} lifecycles in {seconds:.1f} s; with the warm-up: {dict(crowd.played)}")
    print(f"{'':14}{'before':>8}{'after':>8}")
    for name in before:
        print(f"{name:14}{before[name]:8}{after[name]:8}")

    assert not risen(before, after, allowances)
    census.expect_nothing()
    assert not complaints(node)
