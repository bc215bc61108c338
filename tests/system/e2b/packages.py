"""E2B's SDKs as `pip` and `npm` pin them, which the first run fetches into the tests' cache."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def folder_for(lock, cache):
    """Compiled wheels serve one version of Python."""
    digest = hashlib.sha256(lock.read_bytes() + sys.implementation.cache_tag.encode()).hexdigest()
    return cache / f"e2b-packages-{digest[:16]}"


def python_packages(age, cache):
    """`age` is newest or older. Returns a folder for Python's path."""
    lock = HERE / f"pip/{age}.txt"
    folder = folder_for(lock, cache)
    if not (folder / "installed").exists():
        shutil.rmtree(folder, ignore_errors=True)
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "install"]
        options = ["--no-deps", "--no-compile", "--target", folder]
        subprocess.run([*pip, *options, "-r", lock], check=True)
        (folder / "installed").touch()
    return folder


def javascript_packages(age, node, cache):
    """Returns their node_modules."""
    project = HERE / "npm" / age
    folder = folder_for(project / "package-lock.json", cache)
    if not (folder / "installed").exists():
        shutil.copytree(project, folder, dirs_exist_ok=True)

        # The host's npm comes first, since it knows the registry and certificates of this network.
        env = os.environ | {"PATH": f"{os.environ['PATH']}:{node.parent}"}
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(command, cwd=folder, env=env, check=True)
        (folder / "installed").touch()
    return folder / "node_modules"
