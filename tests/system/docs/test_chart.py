"""The chart of docs/performance.md shows that page's figures."""

import subprocess
import sys

from harness.site import REPO


def test_it_is_what_the_tables_give():
    drawn = subprocess.check_output([sys.executable, REPO / "bench/chart.py"])
    assert drawn == (REPO / "docs/performance.svg").read_bytes(), "run bench/chart.py again"
    assert drawn.count(b"#d55e00") == (REPO / "docs/performance.md").read_text().count(", missed |")
