"""The README's commands, through ./cloche."""

import os
import subprocess

from harness.site import REPO

# It builds first, if a source is newer than the build.
BUILD_SECONDS = 3600


def through_wrapper(site, home, *arguments):
    ours = ("CLOCHE_URL", "CLOCHE_CONFIG")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    env |= {"CLOCHE_DATA_DIR": str(home / "data"), "CLOCHE_CACHE_DIR": str(site.cache)}
    return subprocess.check_output(
        ["./cloche", *arguments], cwd=REPO, env=env, stdin=subprocess.DEVNULL, timeout=BUILD_SECONDS
    )


def test_the_first_command_prints_42_and_nothing_else(site, home):
    assert through_wrapper(site, home, "run", "--", "python3", "-c", "print(6*7)") == b"42\n"


def test_the_second_answers_from_the_guests_own_kernel(site, home):
    output = through_wrapper(site, home, "run", "--backend", "microvm", "--", "uname", "-r")
    (release,) = site.cache.glob("kernels/v2/*/release")
    assert output.split() == release.read_bytes().split()
