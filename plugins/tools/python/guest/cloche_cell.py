"""The interpreter that runs cells, as the child of cloche_kernel.py.

Usage: cloche_cell.py CONTROL_FD OUTPUT_FOLDER

The control socket gives a line for each cell, with its code and the environments to add. It gets
displays and then the end, as CellEvents.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import glob
import importlib
import io
import json
import linecache
import os
import signal
import site
import socket
import stat
import sys
import threading
import types
from typing import Any

import cloche_display
import cloche_setting

MAX_FILES = 2000
CO_COROUTINE = 0x80


class Interpreter:
    def __init__(self, control: socket.socket, output_folder: str) -> None:
        self.control = control
        self.sending = threading.Lock()
        self.output_folder = output_folder
        self.files = self.scan_output()
        self.module = types.ModuleType("__main__")
        self.paths_of: dict[str, list[str]] = {}
        self.count = 0
        self.interruptible = False
        self.loop: Any = None

    def serve(self) -> None:
        sys.modules["__main__"] = self.module
        sys.argv[:] = [""]
        cloche_setting.notebook = self
        vars(builtins)["display"] = self.display
        signal.signal(signal.SIGINT, self.interrupt)

        pid = os.getpid()
        for line in self.control.makefile("rb"):
            end = self.run(json.loads(line))
            if os.getpid() != pid:
                os._exit(0)
            self.send({"end": {**end, "files": self.new_files()}})

    def run(self, order: dict[str, Any]) -> dict[str, Any]:
        end: dict[str, Any] = {}
        try:
            try:
                self.interruptible = True
                for folder in order["environments"]:
                    self.prefer(folder)
                value = self.evaluate(order["code"])
                if value is not None:
                    self.module.__dict__["_"] = value
                    end["result"] = self.forms_of(value)
            finally:
                self.show_figures()
                self.interruptible = False
        except BaseException as error:
            self.interruptible = False
            end["raised"] = cloche_display.describe(error)

        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        return end

    def evaluate(self, code: str) -> Any:
        self.count += 1
        name = f"<cell {self.count}>"
        linecache.cache[name] = (len(code), None, io.StringIO(code, None).readlines(), name)

        # Compiled apart, and before anything runs, so that the last expression gives its value.
        body = ast.parse(code, name)
        last = body.body[-1] if body.body else None
        trees: list[tuple[ast.Module | ast.Expression, str]] = [(body, "exec")]
        if isinstance(last, ast.Expr):
            body.body.pop()
            trees.append((ast.Expression(last.value), "eval"))

        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        parts = [compile(tree, name, mode, flags, dont_inherit=True) for tree, mode in trees]
        value = None
        for part in parts:
            value = eval(part, self.module.__dict__)
            if part.co_flags & CO_COROUTINE:
                value = self.wait_for(value)
        return value

    def wait_for(self, coroutine: Any) -> Any:
        import asyncio

        # One loop for all cells, since tasks and connections belong to theirs.
        self.loop = self.loop or asyncio.new_event_loop()
        task = self.loop.create_task(coroutine)
        try:
            return self.loop.run_until_complete(task)
        finally:
            task.cancel()

    def prefer(self, environment: str) -> None:
        """Its packages go before those that are there, and after the standard library."""
        packages = glob.glob(f"{environment}/lib/*/site-packages")[0]
        if environment not in self.paths_of:
            known = len(sys.path)
            site.addsitedir(packages)
            self.paths_of[environment] = sys.path[known:]

        own = self.paths_of[environment]
        rest = [path for path in sys.path if path not in own]
        first = next((i for i, path in enumerate(rest) if path.endswith("-packages")), len(rest))
        sys.path[:] = rest[:first] + own + rest[first:]
        importlib.invalidate_caches()

        # Its programs, too, but `python3` stays the one that runs cells.
        cloche_setting.prepend("PYTHONPATH", packages)
        cloche_setting.prepend("PATH", f"{environment}/bin")
        cloche_setting.prepend("PATH", os.path.dirname(sys.executable))

    def forms_of(self, value: Any) -> dict[str, Any]:
        return cloche_display.forms_of(value)

    def display(self, *values: object) -> None:
        for value in values:
            self.send({"display": self.forms_of(value)})

    def show_figures(self) -> None:
        if "matplotlib.pyplot" in sys.modules:
            import cloche_figures

            cloche_figures.show_the_rest()

    def interrupt(self, _signal: int, _frame: object) -> None:
        # Half a message would spoil the next. The kernel asks again in a moment.
        if self.interruptible and not self.sending.locked():
            raise KeyboardInterrupt

    def send(self, event: dict[str, Any]) -> None:
        line = json.dumps(event, ensure_ascii=False).encode(errors="replace") + b"\n"
        with self.sending:
            self.control.sendall(line)

    def scan_output(self) -> dict[str, tuple[int, int]]:
        found = {}
        for folder, _, names in os.walk(self.output_folder):
            for name in names:
                with contextlib.suppress(OSError):
                    path = os.path.join(folder, name)
                    status = os.lstat(path)
                    if stat.S_ISREG(status.st_mode):
                        found[path] = (status.st_size, status.st_ctime_ns)
        return found

    def new_files(self) -> list[dict[str, Any]]:
        before, self.files = self.files, self.scan_output()
        return [
            {"name": os.path.relpath(path, self.output_folder), "size": state[0]}
            for path, state in sorted(self.files.items())
            if before.get(path) != state
        ][:MAX_FILES]


def main(kind: type[Interpreter] = Interpreter) -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    control.set_inheritable(False)
    cloche_setting.prepare(sys.argv[2])
    kind(control, sys.argv[2]).serve()


if __name__ == "__main__":
    main()
