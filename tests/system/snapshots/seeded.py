"""What the seeded tests share: their seed, their length and their node."""

import os
from contextlib import contextmanager
from dataclasses import replace

from harness.machines import plain_node
from harness.site import install

SEED = int(os.environ.get("CLOCHE_TEST_SEED", "6"))


def scaled(count):
    """CLOCHE_TEST_COUNT is a percentage of the usual length."""
    return max(1, count * int(os.environ.get("CLOCHE_TEST_COUNT", "100")) // 100)


@contextmanager
def lone_node(site, home, backend, limits=None, keep_warm=False):
    """It runs a copy of the product that no other does, by which its processes are known."""
    site = replace(site, prefix=install(home / "product", site.prefix))
    pool = {"pools": [], "keep_warm": keep_warm}
    node = plain_node(site, home, limits, pool=pool, vsock={"enabled": False})
    node.config["defaults"]["backend"] = backend

    with node:
        try:
            yield node
        finally:
            print(f"CLOCHE_TEST_SEED={SEED}; the end of the node's log:\n{node.log()[-6000:]}")
