"""Applies conformance/gaps.toml, the table of tests that a target cannot pass."""

import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

GAPS = tomllib.loads((Path(__file__).parents[1] / "conformance/gaps.toml").read_text())["gap"]


@pytest.fixture(autouse=True)
def known_gap(request, target):
    """A test in a gap must fail, so the table cannot outlive its causes."""
    test = request.node
    name = f"{test.path.name}::{test.name}"
    for gap in GAPS:
        if target.name in gap["targets"] and any(fnmatchcase(name, one) for one in gap["tests"]):
            if "skip" in gap:
                pytest.skip(f"{gap['cause']} {gap['skip']}")
            request.applymarker(pytest.mark.xfail(reason=gap["cause"], strict=True))
