"""Caches that a test, or the collector, may empty without harm to the shared one."""

import dataclasses
import os
import subprocess
import time

DAY = 86400


def share(source, target):
    """An image's tree is big, so it becomes a link, which no removal follows."""
    if source.is_symlink():
        target.symlink_to(source.readlink())
    elif source.name == "rootfs":
        target.symlink_to(source)
    elif source.is_dir():
        target.mkdir(parents=True)
        for entry in source.iterdir():
            if entry.suffix not in (".lock", ".draft"):
                share(entry, target / entry.name)
    elif source.stat().st_dev == target.parent.stat().st_dev:
        target.hardlink_to(source)
    else:
        subprocess.run(["cp", "--preserve", source, target], check=True)


def with_filled_cache(site, cache):
    """A site whose cache has all that the shared one has for starting sandboxes."""
    for part in ("images", "kernels", "initrds", "disks", "goldens"):
        share(site.cache / part, cache / part)
    return dataclasses.replace(site, cache=cache)


def backdate(folder, days):
    then = time.time() - days * DAY
    os.utime(folder, (then, then))


def add_entry(cache, path, days_unused, size_mb=1):
    folder = cache / path
    folder.mkdir(parents=True)
    (folder / "content").write_bytes(b"x" * (size_mb << 20))
    backdate(folder, days_unused)
    return folder
