"""Copies a project in, mends its failing test, and copies the result out."""

import tempfile
from pathlib import Path

from cloche import Sandbox

PROJECT = Path(__file__).parent.parent / "workbench/project"
TEST = ["python3", "-B", "-m", "unittest", "tests"]

with Sandbox.create() as box:
    box.files.push_folder(PROJECT, "shop")
    box.exec(["git", "init", "--quiet", "shop"])
    box.git.add(path="shop")
    print("before:", box.exec(TEST, cwd="shop").exit_code)

    box.files.replace(r"sum\((item\.cents) for", r"sum(\1 * item.count for", path="shop")
    print("after:", box.exec(TEST, cwd="shop").exit_code)
    print("changed:", *(file.path for file in box.git.diff(path="shop").files))

    with tempfile.TemporaryDirectory() as copy:
        box.files.pull_folder("shop", copy)
        print("mended:", "* item.count for" in Path(copy, "basket.py").read_text())
