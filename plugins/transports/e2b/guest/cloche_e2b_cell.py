"""The python tool's interpreter of cells, with the habits of a notebook that E2B's users expect.

Usage: cloche_e2b_cell.py CONTROL_FD OUTPUT_FOLDER
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import importlib
import io
import os
import re
import site
import subprocess
import sys
import tokenize
from collections.abc import Iterator
from typing import Any

import cloche_cell
import cloche_e2b_results

ESCAPE = re.compile(r"(?P<indent>\s*)(?:!|%(?=pip\b))(?P<command>.*)")
HARMLESS_MAGIC = re.compile(r"(?P<indent>\s*)%matplotlib\b.*")


def find_new_packages() -> None:
    """A user's first `pip install` makes a folder that Python did not find when it started."""
    folder = site.getusersitepackages()
    if folder not in sys.path and os.path.isdir(folder):
        site.addsitedir(folder)
    importlib.invalidate_caches()


def run_in_bash(script: str) -> int:
    sys.stdout.flush()
    code = subprocess.call(["bash", "-c", script])
    find_new_packages()
    return code


def run_escape(command: str) -> None:
    run_in_bash(command)


def as_python(line: str) -> str | None:
    if escape := ESCAPE.fullmatch(line):
        return f"{escape['indent']}__shell__({escape['command']!r})"
    if magic := HARMLESS_MAGIC.fullmatch(line):
        return f"{magic['indent']}pass"
    return None


def without_margin(code: str) -> str:
    """Code in a program's string is often indented with the program."""
    lines = code.split("\n")
    first = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
    margin = first[: len(first) - len(first.lstrip())]
    return "\n".join(line.removeprefix(margin) for line in lines)


def without_escapes(code: str) -> str:
    """Only a line that Python refuses is one, so that none is found inside a string."""
    lines = code.split("\n")
    while any(as_python(line) for line in lines):
        try:
            ast.parse("\n".join(lines))
            break
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
        replacement = as_python(lines[index])
        if replacement is None:
            break
        lines[index] = replacement
    return "\n".join(lines)


def ends_with_semicolon(code: str) -> bool:
    """Comments do not count. The code must be valid."""
    if ";" not in code:
        return False
    tokens = tokenize.generate_tokens(io.StringIO(code, None).readline)
    words = [one.string for one in tokens if one.type != tokenize.COMMENT and one.string.strip()]
    return words[-1:] == [";"]


@contextlib.contextmanager
def variables(added: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in added if name in os.environ}
    try:
        os.environ.update(added)
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
        os.environ.update(before)


class Notebook(cloche_cell.Interpreter):
    order: dict[str, Any]

    def serve(self) -> None:
        vars(builtins)["__shell__"] = run_escape

        # So that what one print() writes comes as one event.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(line_buffering=True, write_through=False)
        super().serve()

    def run(self, order: dict[str, Any]) -> dict[str, Any]:
        self.order = order
        return {**super().run(order), "count": self.count}

    def evaluate(self, code: str) -> Any:
        with variables(self.order["env_vars"]):
            if self.order["language"] == "bash":
                self.evaluate_bash(code)
                return None

            find_new_packages()
            code = without_escapes(without_margin(code))
            value = super().evaluate(code)
        return None if value is None or ends_with_semicolon(code) else value

    def evaluate_bash(self, script: str) -> None:
        self.count += 1
        if code := run_in_bash(script):
            raise ChildProcessError(f"bash exited with code {code}")

    def forms_of(self, value: Any) -> dict[str, Any]:
        return cloche_e2b_results.result_of(value)


if __name__ == "__main__":
    cloche_cell.main(Notebook)
