"""Nodes with both backends and one host to reach, and what a test does to them."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from harness.egress import BACKENDS, egress_node, reaching
from harness.snapshots import clear

HOST = "open.example.test"

each_backend = pytest.mark.parametrize("backend", BACKENDS)


def state_node(site, home, limits=None, **plugins):
    return egress_node(site, home, reaching(HOST), plugins=plugins, limits=limits or {})


@contextmanager
def own_node(site, home, limits=None, **plugins):
    """For one test. Once all is deleted, it must hold nothing."""
    with state_node(site, home, limits, **plugins) as node:
        try:
            yield node
        finally:
            print(node.log())
        clear(node)


@contextmanager
def stopped(node, how=signal.SIGTERM):
    """Sandboxes that the test holds reach the next node afterwards."""
    api = node.api
    assert node.stop(how) == (0 if how == signal.SIGTERM else -how)
    yield
    node.start()
    api.url = node.api.url
    node.api = api


def restart(node, how=signal.SIGTERM):
    with stopped(node, how):
        pass


def at_once(function, arguments):
    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(function, arguments))


def ids(records):
    return [record["id"] for record in records]


def inventory(api):
    return {kind: api.all(kind) for kind in ("sandboxes", "checkpoints", "templates", "volumes")}


def reaches(box, origin):
    """Whether the proxy lets it through to the origin."""
    answer = box.output(["curl", "--silent", "--show-error", origin.url(HOST)])
    assert answer == "hello" or f"--allow-host {HOST}" in answer
    return answer == "hello"
