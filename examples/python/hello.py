"""Runs one command in a fresh sandbox."""

from cloche import Sandbox

with Sandbox.create() as box:
    print(box.exec(["python3", "-c", "print(6*7)"]).stdout, end="")
