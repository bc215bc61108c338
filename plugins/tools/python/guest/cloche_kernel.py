"""Keeps an interpreter for cells, and stands between it and the node.

Usage: cloche_kernel.py PORT OUTPUT_FOLDER    (it returns once it listens, and goes on unseen)

Each connection gives a CellOrder on one line, and gets a CellEvent a line. Cells take turns. This
is a process of its own so that, whatever a cell does, something is left to read its output, to
interrupt it, and to say how it ended.
"""

from __future__ import annotations

import codecs
import contextlib
import errno
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from typing import Any

CHUNK = 1 << 16

# A pipe holds no more than this, so it is all that a cell can have left there.
PIPE_BYTES = 1 << 20

# A cell that is to stop is interrupted each second, and killed if it has ignored this many.
INTERRUPTS = 5


class Stream:
    """The interpreter's stdout or stderr, as text."""

    def __init__(self, name: str, pipe: Any) -> None:
        self.name = name
        self.pipe = pipe
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        os.set_blocking(pipe.fileno(), False)

    def fileno(self) -> int:
        return int(self.pipe.fileno())

    def read(self, size: int = CHUNK) -> str:
        try:
            data = os.read(self.fileno(), size)
        except BlockingIOError:
            return ""
        if not data:
            self.pipe.close()
        return self.decoder.decode(data, final=not data)


class Child:
    """The interpreter's process."""

    def __init__(self, module: str, output_folder: str) -> None:
        self.control, theirs = socket.socketpair()
        program = os.path.join(os.path.dirname(__file__), module)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-u", program, str(theirs.fileno()), output_folder],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.all_streams = [
            Stream("stdout", self.process.stdout),
            Stream("stderr", self.process.stderr),
        ]
        self.unread = bytearray()

    @property
    def streams(self) -> list[Stream]:
        return [stream for stream in self.all_streams if not stream.pipe.closed]

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def read_lines(self) -> list[bytes] | None:
        """None once it has closed its end."""
        try:
            data = self.control.recv(PIPE_BYTES)
        except OSError:
            return None
        self.unread += data
        if b"\n" not in data:
            return [] if data else None
        *lines, self.unread = self.unread.split(b"\n")
        return [bytes(line) for line in lines]

    def end(self) -> str:
        """Makes sure that it has ended, and says how."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        self.signal(signal.SIGKILL)
        self.control.close()

        status = self.process.wait()
        if status == -signal.SIGKILL:
            return "it was killed, perhaps for lack of memory"
        return f"it exited with code {status}" if status >= 0 else f"it got signal {-status}"


class Cell:
    """One connection."""

    def __init__(self, connection: socket.socket, child: Child) -> None:
        self.connection = connection
        self.child = child
        self.has_caller = True
        self.timed_out = False
        self.interrupts = 0
        self.deadline = 0.0

    def send(self, event: dict[str, Any]) -> None:
        self.send_line(json.dumps(event, ensure_ascii=False).encode(errors="replace"))

    def send_line(self, line: bytes) -> None:
        with contextlib.suppress(OSError):
            self.connection.sendall(line + b"\n")

    def pass_output(self, stream: Stream, size: int = CHUNK) -> None:
        if text := stream.read(size):
            self.send({stream.name: text})

    def run(self, order: dict[str, Any]) -> str | None:
        """Says why the interpreter ended, if it did."""
        self.send({"began": True})
        self.deadline = time.monotonic() + order["timeout_seconds"]
        with contextlib.suppress(OSError):
            self.child.control.sendall(json.dumps(order).encode() + b"\n")

        end = None
        while end is None:
            end = self.step()

        for stream in self.child.streams:
            self.pass_output(stream, PIPE_BYTES)
        self.send({"end": {**end, "timed_out": self.timed_out}})
        return end.get("lost")

    def step(self) -> dict[str, Any] | None:
        child = self.child
        sources: list[Any] = [child.control, *child.streams]
        sources += [self.connection] if self.has_caller else []
        patience = min(max(self.deadline - time.monotonic(), 0), 1)
        ready = select.select(sources, [], [], patience)[0]

        for stream in child.streams:
            if stream in ready:
                self.pass_output(stream)

        # A process that it forked may hold the socket open after its death.
        if child.control in ready or child.process.poll() is not None:
            lines = child.read_lines() if child.control in ready else None
            if lines is None:
                return {"lost": child.end()}
            for line in lines:
                if line.startswith(b'{"end"'):
                    return dict(json.loads(line)["end"])
                self.send_line(line)

        if self.connection in ready:
            self.has_caller = False
            self.deadline = 0
        return self.interrupt() if time.monotonic() >= self.deadline else None

    def interrupt(self) -> dict[str, Any] | None:
        self.timed_out = True
        self.interrupts += 1
        self.deadline = time.monotonic() + 1
        if self.interrupts <= INTERRUPTS:
            self.child.signal(signal.SIGINT)
            return None

        self.child.signal(signal.SIGKILL)
        self.child.end()
        return {"lost": "it ignored the interrupt, and was killed"}


class Kernel:
    program = "cloche_cell.py"

    def __init__(self, listener: socket.socket, output_folder: str) -> None:
        self.listener = listener
        self.output_folder = output_folder
        self.child = Child(self.program, output_folder)
        self.untold: str | None = None

        # All that cells have asked for, the latest last, and those that the child has yet to add.
        self.environments: list[str] = []
        self.pending: list[str] = []

        # What threads and other processes printed between cells.
        self.backlog = {"stdout": "", "stderr": ""}

    def serve(self) -> None:
        while True:
            sources: list[Any] = [self.listener, *self.child.streams]
            ready = select.select(sources, [], [])[0]
            for stream in self.child.streams:
                if stream in ready:
                    self.backlog[stream.name] = (self.backlog[stream.name] + stream.read())[-CHUNK:]

            if self.listener in ready:
                with contextlib.suppress(OSError, ValueError), self.listener.accept()[0] as peer:
                    self.take_turn(peer)

    def take_turn(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection.makefile("rb") as lines:
            line = lines.readline()

        # Its caller may have left while it waited.
        if not line.endswith(b"\n") or select.select([connection], [], [], 0)[0]:
            return

        if self.child.process.poll() is not None:
            self.replace_child(self.child.end())
        cell = self.new_cell(connection)
        if self.untold:
            cell.send({"restarted": self.untold})
            self.untold = None
        for name, text in self.backlog.items():
            if text:
                cell.send({name: text})
                self.backlog[name] = ""

        order = json.loads(line)
        if folder := order.get("environment"):
            self.environments = [*(one for one in self.environments if one != folder), folder]
            self.pending.append(folder)
        order["environments"], self.pending = self.pending, []

        if lost := cell.run(order):
            self.replace_child(None if cell.has_caller else lost)

    def new_cell(self, connection: socket.socket) -> Cell:
        return Cell(connection, self.child)

    def replace_child(self, untold: str | None) -> None:
        self.untold = untold
        self.pending = list(self.environments)
        self.child = Child(self.program, self.output_folder)


def main() -> None:
    try:
        listener = socket.create_server(("127.0.0.1", int(sys.argv[1])), backlog=128)
    except OSError as error:
        # Another call has just started one.
        if error.errno == errno.EADDRINUSE:
            return
        raise

    if os.fork() == 0:
        os.setsid()
        null = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(null, stream)
        Kernel(listener, sys.argv[2]).serve()


if __name__ == "__main__":
    main()
