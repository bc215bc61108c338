"""Programs from conda-forge. Without micromamba, a test that needs one is skipped."""

import shutil
import subprocess

import pytest


def install_from_conda(package, prefix, *options):
    """Does nothing if an earlier run has finished it."""
    if not (prefix / "installed").exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"{package} is installed with micromamba, which is not on the PATH")

        shutil.rmtree(prefix, ignore_errors=True)
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *options]
        subprocess.run([*create, "--override-channels", "-c", "conda-forge", package], check=True)
        (prefix / "installed").touch()
    return prefix
