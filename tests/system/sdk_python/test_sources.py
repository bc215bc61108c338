"""The generated files are fresh, and the types hold for whoever uses the package."""

import os
import subprocess
import sys

import cloche
from harness.site import REPO

SDK = REPO / "sdk/python"

# mypy --strict also reports an `ignore` that is not needed, so each marks a line that must fail.
USE = """
from typing import assert_type
from cloche import AsyncSandbox, Output, Sandbox, models

with Sandbox.create(backend="microvm", egress={"allow": [{"host": "a"}]}) as box:
    assert_type(box.exec(["true"]), models.CommandResult)
    assert_type(next(iter(box.exec_stream("cat", stdin=b""))), Output)
    assert_type(box.fork()[0].files.list(), list[models.FileInfo])
    box.exec("true", timeout=1)  # type: ignore[call-arg]
    box.egress.set(allow=[{"ports": [443]}])  # type: ignore[typeddict-item]
    box.create_checkpoint(contents="all")  # type: ignore[arg-type]

async def main() -> None:
    assert_type(await AsyncSandbox.create(), AsyncSandbox)
    AsyncSandbox.create(cpus="2").close()  # type: ignore[arg-type]
    async with AsyncSandbox.create() as box, box.terminals.open() as terminal:
        assert_type(await terminal.read_until("$"), bytes)
        box.exec("true")  # type: ignore[unused-coroutine]
"""


def run(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_generated_files_are_fresh():
    run("-m", "codegen", "--check", cwd=SDK)


def test_a_type_checker_sees_keywords_and_results(tmp_path):
    # The signatures need nothing of httpx, which would take most of the time.
    (tmp_path / "use.py").write_text(USE)
    env = os.environ | {"PYTHONPATH": str(SDK / "src")}
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-httpx,httpcore,h11]\nfollow_imports = skip\n")
    run("-m", "mypy", "--strict", "use.py", cwd=tmp_path, env=env)


def test_its_version_is_the_nodes(node):
    assert cloche.__version__ == node.api.info()["version"]
