"""Go, as tools/go finds it. Without one, a test that needs it is skipped."""

import os
import subprocess

import pytest

from harness.site import REPO

# All is built with the race detector, which would otherwise sleep for a second at each exit.
RACE_OPTIONS = "atexit_sleep_ms=0"

LAUNCHER = f'#!/bin/sh\nGORACE={RACE_OPTIONS} exec "$0.bin" "$@"\n'


def run_go(folder, *arguments, env=None):
    """Of the variables that find a node, Go gets only those in `env`. Its output is text."""
    finders = ("CLOCHE_URL", "CLOCHE_TOKEN", "CLOCHE_DATA_DIR")
    inherited = {name: value for name, value in os.environ.items() if name not in finders}
    result = subprocess.run(
        [REPO / "tools/go", *arguments],
        cwd=folder,
        env=inherited | {"GORACE": RACE_OPTIONS, **(env or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == os.EX_UNAVAILABLE:
        pytest.skip(result.stderr.strip())
    return result


def build_go(folder, output):
    """Makes `output` a program that runs the main package in `folder`, and returns it."""
    built = run_go(folder, "build", "-o", f"{output}.bin")
    assert built.returncode == 0, built.stderr

    output.write_text(LAUNCHER)
    output.chmod(0o755)
    return output
