"""examples/workbench does what its README says."""

import re
import shutil
import subprocess

import pytest
from harness.machines import listed_ids
from harness.site import REPO
from harness.waiting import PATIENCE

EXAMPLE = REPO / "examples/workbench"


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.parametrize("backend", ["namespace", "microvm"])
def test_the_bug_is_fixed_and_the_browser_shows_it(node, client, backend):
    source = (EXAMPLE / "project/basket.py").read_text()
    done = subprocess.run(
        [EXAMPLE / "run.sh", "--backend", backend],
        cwd=client.home,
        env=client.environ(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "cloche:" not in done.stderr
    steps = dict(part.split("\n", 1) for part in done.stdout.split("\n==> ")[1:])

    assert "FAIL: test_every_unit_is_charged" in steps["Run the tests"]
    assert "FAILED (failures=1)" in steps["Run the tests"]
    assert "+    return sum(item.cents * item.count for item in items)" in steps["Fix the bug"]
    assert re.search(r"Ran 2 tests.*\n\nOK", steps["Run the tests again"])

    first, second = (
        re.search(r"on main at (\w+), clean", steps[name])[1]
        for name in ("Push the project", "Commit")
    )
    assert first != second

    assert "<li>1 x tea</li><li>3 x bun</li>" in steps["Open the preview"]
    assert '<p id="total">Total: 13.50</p>' in steps["Open the preview"]

    assert listed_ids(node.api) == []
    assert (EXAMPLE / "project/basket.py").read_text() == source
