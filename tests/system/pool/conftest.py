"""A cache that tests may damage."""

import dataclasses
import shutil

import pytest

SHARED_PARTS = ("disks", "initrds", "kernels", "probes")


@pytest.fixture(scope="session")
def shared_images(site, scratch):
    result = site.run(["run", "--backend", "namespace", "--", "true"], scratch / "first-use")
    assert result.returncode == 0, result.stderr
    return site.cache / "images/v1"


@pytest.fixture
def own_site(site, shared_images, home):
    """It has image names and goldens of its own, and links to all that is slow to make."""
    cache = home / "cache"
    images = site.own(cache / "images/v1")
    for part in SHARED_PARTS:
        (cache / part).symlink_to(site.own(site.cache / part))
    for entry in shared_images.iterdir():
        if entry.name != "names":
            (images / entry.name).symlink_to(entry)

    yield dataclasses.replace(site, cache=cache)
    shutil.rmtree(cache)
