"""The soak's node, as shipped and again under ThreadSanitizer."""

import shutil
from dataclasses import replace

import pytest
from harness.machines import plain_config
from harness.node import Node
from harness.site import BUILD, finished_build, install
from snapshots.seeded import SEED
from soak.census import complaints

POOL = {"backend": "namespace", "warm": 8}

# So small that the warm-up fills the journals.
JOURNAL = {"max_bytes": 4096, "keep": 1}


@pytest.fixture(params=["plain", "races"])
def build(request):
    return request.param


def under_thread_sanitizer(site, home, config):
    races = finished_build("races")
    if races is None:
        pytest.skip(f"there is no build with ThreadSanitizer in {BUILD / 'races'}")

    # Building the image takes plugins that this node lacks.
    first_use = site.run(["run", "--backend", "namespace", "--", "true"], home / "first-use")
    assert first_use.returncode == 0, first_use.stderr
    shutil.copytree(races / "lib", site.prefix / "lib", dirs_exist_ok=True)

    # The sanitizer would miss the atomics of a plain plugin, and report races that are none.
    for plugin in site.plugin_dir.glob("*.so"):
        if not (races / plugin.relative_to(site.prefix)).exists():
            config["plugins"][plugin.stem] = {"enabled": False}

    # Its memory layout does not survive a recent kernel's address randomization.
    site = replace(site, launcher=["setarch", "-R"])
    return Node(site, home, config, {"TSAN_OPTIONS": "halt_on_error=1"})


@pytest.fixture
def node(build, site, home):
    """It runs a copy of the product that no other does, by which its processes are known."""
    site = replace(site, prefix=install(home / "product", site.prefix))
    config = plain_config(pool={"pools": [POOL], "keep_warm": True}, journal=JOURNAL)
    is_plain = build == "plain"
    node = Node(site, home, config) if is_plain else under_thread_sanitizer(site, home, config)

    with node:
        yield node
        print(f"CLOCHE_TEST_SEED={SEED}", *complaints(node)[-200:], sep="\n")
