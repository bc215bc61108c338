"""The ways of running sandboxes that must all behave alike: a backend, a user and a host."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import pytest

from harness import users
from harness.engines import Podman
from harness.node import Node, settings
from harness.thoroughness import IS_THOROUGH
from harness.waiting import IN_RIG


@dataclass(frozen=True)
class Target:
    name: str
    backend: str
    user: Callable | None = None  # From harness.users. None is root.
    share: str = "all"  # Which tests it gets, besides those that name it: all, core or none.

    # What its node must report.
    isolation: str = "namespace"
    transport: str = "unix"
    has_users: bool = True
    unenforced: tuple = ()

    runtime: str | None = None  # Of its container engine.


SMALL = {"memory_mb": 256, "disk_mb": 64}
NO_CGROUPS = ("cpus", "memory_mb")
CONTAINED = {"transport": "serial", "unenforced": ("disk_mb",)}
EMULATED = {"isolation": "emulated-vm", "transport": "serial"}
AS_TIME_ALLOWS = "all" if IS_THOROUGH else "core"

ON_HOST = [
    Target("namespace-root", "namespace"),
    Target(
        "namespace-user", "namespace", users.with_one_uid, has_users=False, unenforced=NO_CGROUPS
    ),
    Target(
        "namespace-subuids", "namespace", users.with_subuids, AS_TIME_ALLOWS, unenforced=NO_CGROUPS
    ),
    Target("microvm-root", "microvm", **EMULATED),
    Target("microvm-user", "microvm", users.with_one_uid, "core", **EMULATED),
    Target("container-runc", "container", runtime="runc", **CONTAINED),
    Target(
        "container-runsc", "container", None, AS_TIME_ALLOWS, "gvisor", runtime="runsc", **CONTAINED
    ),
]

IN_THE_RIG = [
    Target("kvm-vsock", "microvm", share="core", isolation="kvm", transport="vsock"),
    Target("kvm-serial", "microvm", share="none", isolation="kvm", transport="serial"),
    Target("kvm-user", "microvm", users.in_the_kvm_group, "none", "kvm", "vsock"),
    Target("tcg-vsock", "microvm", share="none", isolation="emulated-vm", transport="vsock"),
    Target("cgroup2-service", "namespace", users.as_a_delegated_service, "none", has_users=False),
    Target("cgroup2-root", "namespace", share="core"),
    Target("cgroup2-user", "namespace", users.with_delegated_cgroup, "core", has_users=False),
]

# No package has its program, so these run only where somebody has put one in PATH.
WITH_FIRECRACKER = [
    Target("firecracker-root", "microvm", isolation="kvm", transport="vsock-unix"),
    Target("firecracker-user", "microvm", users.in_the_kvm_group, "core", "kvm", "vsock-unix"),
]

# No test builds its kernel, which takes too long.
TUNED = Target("microvm-tuned", "microvm", **EMULATED)

TARGETS = ON_HOST + ([TUNED] if IS_THOROUGH else [])
if IN_RIG:
    TARGETS = IN_THE_RIG + (WITH_FIRECRACKER if shutil.which("firecracker") else [])


def with_tuned_kernel(site):
    """A cache holds one kernel, so this one has a cache of its own."""
    cache = site.cache.with_name(f"{site.cache.name}-tuned")
    if not any("-cloche-" in file.read_text() for file in cache.glob("kernels/*/*/release")):
        pytest.skip(f"the tuned kernel is not built; run `guest/kernel/build {cache}`")
    return replace(site, cache=cache)


@contextmanager
def deploy(target, site, folder):
    """A node whose default backend is the target's. Without root, the user is whoever we are."""
    if target is TUNED:
        site = with_tuned_kernel(site)
    elif not users.IS_ROOT and target.user is not users.with_one_uid:
        pytest.skip(f"only root can set up the target {target.name}")

    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    if users.IS_ROOT and target.user:
        site = target.user(site, folder)

    config = config_for(target)
    with ExitStack() as stack:
        engine = target.runtime and stack.enter_context(Podman(folder / "podman", target.runtime))
        if engine:
            config["plugins"]["container"] = {"socket": str(engine.socket)}
        node = stack.enter_context(Node(site, folder / "home", config, {"HOST_CANARY": "canary"}))
        node.engine = engine
        yield node


def config_for(target):
    config = settings()

    # In the rig, a snapshot of a second shape would take another minute.
    config["defaults"] = {"backend": target.backend, **(SMALL if IN_RIG else {})}
    microvm = config["plugins"].setdefault("microvm", {})
    if target.isolation != "kvm":
        microvm["accelerator"] = "tcg"
    if target not in WITH_FIRECRACKER:
        microvm["vmm"] = "qemu"
    if target.transport != "vsock":
        config["plugins"]["vsock"] = {"enabled": False}
    return config
