"""The python tool's kernel, speaking as E2B's code interpreter does.

Each connection gives an ExecuteRequest on one line, and gets the lines that an SDK reads. They are
ASCII, since one SDK decodes each chunk of the response by itself.
"""

from __future__ import annotations

import json
import math
import os
import signal
import socket
import time
from collections.abc import Iterator
from typing import Any

from cloche_kernel import Cell, Child, Kernel

Event = dict[str, Any]


def printed(stream: str, text: str) -> Event:
    return {"type": stream, "text": text, "timestamp": time.time_ns()}


def failed(name: str, value: str, traceback: str = "") -> Event:
    return {"type": "error", "name": name, "value": value, "traceback": traceback}


def translate_end(end: Event) -> Iterator[Event]:
    if "count" in end:
        yield {"type": "number_of_executions", "execution_count": end["count"]}
    if "result" in end:
        yield {"type": "result", "is_main_result": True, **end["result"]}
    if raised := end.get("raised"):
        yield failed(raised["name"], raised["message"], raised["text"])
    if lost := end.get("lost"):
        yield failed("ContextLost", f"the interpreter ended, and its variables are gone: {lost}")
    yield {"type": "end_of_execution"}


def translate(event: Event) -> Iterator[Event]:
    for stream in ("stdout", "stderr"):
        if stream in event:
            yield printed(stream, event[stream])
    if "restarted" in event:
        yield printed("stderr", f"cloche: the interpreter is new, since {event['restarted']}\n")
    if "display" in event:
        yield {"type": "result", "is_main_result": False, **event["display"]}
    if "end" in event:
        yield from translate_end(event["end"])


class ContextCell(Cell):
    def __init__(self, connection: socket.socket, child: Child, language: str) -> None:
        super().__init__(connection, child)
        self.language = language

    def send_line(self, line: bytes) -> None:
        for event in translate(json.loads(line)):
            super().send_line(json.dumps(event).encode())

    def run(self, order: dict[str, Any]) -> str | None:
        """An SDK keeps the timeout itself, and hangs up."""
        return super().run({**order, "language": self.language, "timeout_seconds": math.inf})


class ContextKernel(Kernel):
    program = "cloche_e2b_cell.py"

    def __init__(self, listener: socket.socket, language: str) -> None:
        # No files come back with a cell, so there is no folder for them.
        super().__init__(listener, os.devnull)
        self.language = language
        signal.signal(signal.SIGTERM, self.end)

    def new_cell(self, connection: socket.socket) -> Cell:
        return ContextCell(connection, self.child, self.language)

    def end(self, _signal: int, _frame: object) -> None:
        # Before its lock goes, so that the next kernel finds the port free.
        self.listener.close()
        self.child.signal(signal.SIGKILL)
        os._exit(0)
