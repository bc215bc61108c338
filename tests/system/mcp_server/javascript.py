"""Node and the official packages in `npm`, which the first run fetches into the tests' cache."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.conda import install_from_conda

PROJECT = Path(__file__).with_name("npm")

OLDEST_NODE = 22  # For the conformance suite.
FETCHED_NODE = 24


@dataclass
class JavaScript:
    node: Path
    modules: Path

    def conformance(self, *arguments):
        return [self.node, self.modules / ".bin/conformance", *arguments]

    def script(self, name, folder):
        """The command that runs one of ours. Node looks for packages beside it, so it is copied."""
        (folder / "node_modules").symlink_to(self.modules)
        return [self.node, shutil.copy(PROJECT / name, folder)]


def hosts_node():
    """None if it is missing or too old."""
    if not (program := shutil.which("node")) or not shutil.which("npm"):
        return None
    version = subprocess.check_output([program, "--version"], text=True)
    return Path(program) if int(version[1:].split(".")[0]) >= OLDEST_NODE else None


def fetch_node(cache):
    prefix = cache / f"nodejs-{FETCHED_NODE}"
    return install_from_conda(f"nodejs={FETCHED_NODE}", prefix) / "bin/node"


def fetch_packages(node, cache):
    digest = hashlib.sha256((PROJECT / "package-lock.json").read_bytes()).hexdigest()
    folder = cache / f"mcp-packages-{digest[:16]}"
    if not (folder / "installed").exists():
        folder.mkdir(exist_ok=True)
        for name in ("package.json", "package-lock.json"):
            shutil.copy(PROJECT / name, folder)

        # The host's npm comes first, since it knows the registry and certificates of this network.
        env = os.environ | {"PATH": f"{os.environ['PATH']}:{node.parent}"}
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(command, cwd=folder, env=env, check=True)
        (folder / "installed").touch()
    return folder / "node_modules"


def install_javascript(cache):
    node = hosts_node() or fetch_node(cache)
    return JavaScript(node, fetch_packages(node, cache))
