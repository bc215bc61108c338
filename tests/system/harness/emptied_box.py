"""Fixtures for tests of files that take turns in one sandbox. Their module imports them all."""

import pytest

from harness.shared_box import box_for

__all__ = ["box", "box_for"]


@pytest.fixture
def box(box_for, node):
    """Its /work is empty. What a test changes elsewhere stays for the next."""
    sandbox = box_for(node)
    sandbox.output(["find", "/work", "-mindepth", "1", "-delete"])
    return sandbox
