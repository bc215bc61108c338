"""Hooks and fixtures that run a folder's tests on each target. Its conftest.py imports them all."""

import pytest

from harness.gaps import known_gap
from harness.targets import TARGETS

__all__ = ["abilities", "bounded_disk", "box", "known_gap", "node", "pytest_generate_tests"]


def applies(test, target):
    if names := test.get_closest_marker("targets"):
        return target.name in names.args

    backend = test.get_closest_marker("backend")
    if backend and target.backend not in backend.args:
        return False
    is_core = test.get_closest_marker("core") is not None
    return target.share == "all" or (target.share == "core" and is_core)


def pytest_generate_tests(metafunc):
    chosen = [target for target in TARGETS if applies(metafunc.definition, target)]
    metafunc.parametrize("target", chosen, ids=[target.name for target in chosen])


@pytest.fixture
def node(node_for, target):
    """What it logs during a test is shown if the test fails."""
    running = node_for(target)
    earlier = len(running.log())
    yield running
    print(running.log()[earlier:])


@pytest.fixture
def abilities(node, target):
    """What the node says of the target's backend."""
    (backend,) = (one for one in node.api.info()["backends"] if one["name"] == target.backend)
    return {"unenforced": [], **backend, **backend["capabilities"]}


@pytest.fixture
def bounded_disk(abilities):
    if "disk_mb" in abilities["unenforced"]:
        pytest.skip("this target cannot bound a disk; test_abilities checks that it says so")


@pytest.fixture
def box(node):
    with node.api.create() as sandbox:
        yield sandbox
