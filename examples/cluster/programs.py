"""etcd and SeaweedFS: those in PATH, or else copies that are fetched once, and not installed."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from servers import SEAWEEDFS_VERSION

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cloche-example"


def find_etcd() -> Path:
    """Installing Debian's package would start a service."""
    if found := shutil.which("etcd"):
        return Path(found)

    if not (CACHE / "etcd").exists():
        print(f"Fetching Debian's etcd-server into {CACHE}", flush=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            subprocess.run(["apt-get", "-qq", "download", "etcd-server"], cwd=draft, check=True)
            (package,) = Path(draft).glob("*.deb")
            subprocess.run(["dpkg-deb", "-x", package, "files"], cwd=draft, check=True)
            Path(draft, "files/usr/bin/etcd").rename(CACHE / "etcd")
    return CACHE / "etcd"


def find_weed() -> Path:
    if found := shutil.which("weed"):
        return Path(found)

    prefix = CACHE / f"seaweedfs-{SEAWEEDFS_VERSION}"
    if not (prefix / "installed").exists():
        if not shutil.which("micromamba"):
            raise RuntimeError("PATH has neither SeaweedFS's `weed`, nor `micromamba` to fetch it")

        print(f"Fetching SeaweedFS from conda-forge into {CACHE}", flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        create = ["micromamba", "create", "--yes", "--quiet", f"--prefix={prefix}"]
        package = ["--override-channels", "-c", "conda-forge", f"seaweedfs={SEAWEEDFS_VERSION}"]
        subprocess.run([*create, *package], check=True)
        (prefix / "installed").touch()
    return prefix / "bin/weed"
