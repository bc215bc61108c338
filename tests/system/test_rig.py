"""Runs the core of the conformance and isolation tests with real KVM, vsock and cgroup v2."""

import re
import shutil
import subprocess
import sys
import warnings

import pytest
from harness import users
from harness.site import REPO
from harness.targets import IN_THE_RIG, WITH_FIRECRACKER
from harness.thoroughness import only_if_thorough
from harness.waiting import IN_RIG

pytestmark = pytest.mark.skipif(IN_RIG, reason="the rig does not nest")

DEADLINE_SECONDS = 3600
CACHE = "/mnt/cache"
VARIANTS = {"kvm-serial", "kvm-user", "tcg-vsock", "cgroup2-user"}
SUITES = ["tests/system/conformance", "tests/system/isolation"]
REPORT = ["-rA", "--tb=short", "--durations=15"]
HAND_OVER_CACHES = f'chown -R 0:0 {CACHE}; chown -R {users.UID}:{users.UID} /mnt/user-cache; "$@"'


def copy_base_image(cache, to):
    """Other tests leave larger ones there."""
    links = [link for link in cache.glob("images/v1/built/base-*") if link.is_dir()]
    wanted = {path.relative_to(cache) for link in links for path in (link, link.resolve())}
    subprocess.run(["cp", "-a", "--parents", *wanted, to], cwd=cache, check=True)


@pytest.fixture
def seed(site, home):
    """The rig has no network, so its users find the image and the kernel in their caches."""
    ready = site.run(["run", "--backend", "microvm", "--", "true"], home)
    assert ready.returncode == 0, ready.stderr

    for cache in ("cache", "user-cache"):
        folder = home / "seed" / cache
        folder.mkdir(parents=True)
        shutil.copytree(site.cache / "kernels", folder / "kernels")
        copy_base_image(site.cache.resolve(), folder)
    yield home / "seed"
    shutil.rmtree(home / "seed")


def run_in_rig(seed, selection):
    rig = [REPO / "tests/rig/run", "--seed", seed, "--timeout", str(DEADLINE_SECONDS)]
    rig += ["--env", f"CLOCHE_TEST_CACHE_DIR={CACHE}", "--", "sh", "-ec", HAND_OVER_CACHES, "sh"]
    tests = [sys.executable, "-m", "pytest", *REPORT, *selection]
    run = subprocess.run([*rig, *tests], cwd=REPO, stdout=subprocess.PIPE, text=True, check=False)
    print(run.stdout)
    return run


def failed_by_silent_reset(report):
    """The tests that failed, if a silent reset of their guest explains every one.

    In the rig, a KVM guest now and then resets with nothing on its console. The cause is not known;
    the emulated AMD-V is the suspect. A panic is not this, since it leaves output.
    """
    failed = re.findall(r"^(?:FAILED|ERROR) (\S+)", report, re.MULTILINE)
    resets = re.findall(r'^E .*was lost: qemu\S+ exited with status 0"', report, re.MULTILINE)
    return failed if len(resets) == len(failed) else []


def passes_on(targets, seed, selection):
    run = run_in_rig(seed, [*selection, *SUITES])
    report = run.stdout

    if run.returncode == 1 and (again := failed_by_silent_reset(report)):
        warnings.warn(f"a guest reset silently; running these once more: {again}", stacklevel=1)
        run = run_in_rig(seed, again)
        report += run.stdout
    assert run.returncode == 0

    passed = re.findall(r"^PASSED \S+\[(\w+-\w+)", report, re.MULTILINE)
    assert set(passed) == {target.name for target in targets}
    return report


@pytest.mark.parametrize(
    "are_variants", [False, pytest.param(True, marks=only_if_thorough)], ids=["main", "variants"]
)
def test_the_core_passes_on_every_target_of_the_rig(seed, are_variants):
    targets = [target for target in IN_THE_RIG if (target.name in VARIANTS) == are_variants]
    names = " or ".join(target.name for target in targets)
    report = passes_on(targets, seed, ["-m", "core or targets", "-k", names])
    assert not re.search(r"^SKIPPED", report, re.MULTILINE)


@pytest.mark.skipif(not shutil.which("firecracker"), reason="there is no firecracker in PATH")
def test_the_whole_suite_passes_with_firecracker(seed):
    passes_on(WITH_FIRECRACKER, seed, ["-k", "firecracker"])
