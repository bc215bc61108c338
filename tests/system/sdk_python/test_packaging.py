"""The package installs into a clean environment, and does the main job there."""

import shutil
import subprocess
import sys
import venv
from importlib.metadata import version

import pytest
from harness.documents import code_blocks
from harness.site import REPO
from harness.waiting import PATIENCE

SDK = REPO / "sdk/python"
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]

REPORT = """
from importlib import metadata, resources

print(resources.files("cloche").joinpath("py.typed").is_file())
print(*sorted(metadata.metadata("cloche").get_all("Provides-Extra")))
print(*sorted({"pydantic", "agents", "langchain_core"} & set(metadata.packages_distributions())))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built_file(checkout):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", checkout / "dist", checkout / "sdk/python")
    (wheel,) = (checkout / "dist").glob("cloche-*-py3-none-any.whl")
    return wheel


def git_url(checkout):
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "The SDK"]):
        run("git", *step, cwd=checkout)
    return f"git+file://{checkout}#subdirectory=sdk/python"


@pytest.mark.parametrize("source", [built_file, git_url])
def test_it_installs_and_runs_with_the_checkout_gone(tmp_path, source):
    checkout, python = tmp_path / "checkout", tmp_path / "venv/bin/python"
    shutil.copytree(SDK, checkout / "sdk/python", ignore=shutil.ignore_patterns("__pycache__"))
    venv.create(tmp_path / "venv", symlinks=True)

    pins = tmp_path / "pins.txt"
    pins.write_text(f"httpx=={version('httpx')}\n")
    run(*PIP, "--python", python, "install", "--no-compile", "-c", pins, source(checkout))
    shutil.rmtree(checkout)

    (example,) = code_blocks("sdk/python/README.md", "python")
    assert run(python, "-I", "-c", example) == "42\n\n"
    assert run(python, "-I", "-c", REPORT) == "True\nlangchain openai-agents\n\n"
