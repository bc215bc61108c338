"""Nodes with one pool."""

from harness.machines import plain_node
from harness.waiting import PATIENCE, eventually


def pool_node(site, home, idle_seconds=600, **pool):
    return plain_node(site, home, pool={"pools": [pool], "idle_seconds": idle_seconds})


def pool_status(node):
    return eventually(lambda: node.api.info()["pools"])[0]


def wait_for_stock(node, count):
    def is_stocked():
        status = pool_status(node)
        assert "error" not in status
        return (status["warm"], status["starting"], status["target"]) == (count, 0, count)

    eventually(is_stocked, PATIENCE)
