"""Keeps the contexts of E2B's code interpreter. Each is a kernel, on a port of its own.

Usage: cloche_e2b_contexts.py    (a ContextOrder on stdin, and a ContextReport on stdout)

A context's id is PORT-NAME, and names its record. Its kernel locks the record while it lives. So a
context outlasts its kernel, as in a copy of the disk, and `open` gives it a new one.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import signal
import socket
import sys
from typing import IO, Any

from cloche_e2b_kernel import ContextKernel

# These are as interpreter.cc has them.
RECORDS = "/tmp/.cloche-contexts"
DEFAULTS = {"61100-python": "python", "61101-bash": "bash"}

PORTS = range(61102, 61166)

Context = dict[str, str]


class RefusalError(Exception):
    """Its arguments are a field of the report, and its value."""


def port_of(context_id: str) -> int:
    return int(context_id.partition("-")[0])


def open_record(context_id: str) -> IO[str]:
    return open(os.path.join(RECORDS, context_id), "a+", encoding="utf-8")


def read_record(record: IO[str]) -> dict[str, Any]:
    record.seek(0)
    return dict(json.load(record))


def try_lock(record: IO[str]) -> bool:
    try:
        fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def all_contexts(home: str) -> dict[str, Context]:
    contexts = {
        context_id: {"id": context_id, "language": language, "cwd": home}
        for context_id, language in DEFAULTS.items()
    }
    for context_id in sorted(os.listdir(RECORDS)):
        with contextlib.suppress(ValueError), open_record(context_id) as record:
            contexts[context_id] = read_record(record)["context"]
    return contexts


def start(context: Context, turn: int) -> None:
    """Returns once its kernel listens."""
    try:
        os.chdir(context["cwd"])
    except OSError as error:
        raise RefusalError(
            "invalid", f"cannot work in {context['cwd']}: {error.strerror}"
        ) from None

    with open_record(context["id"]) as record:
        if not try_lock(record):
            return

        listener = socket.create_server(("127.0.0.1", port_of(context["id"])), backlog=128)
        pid = os.fork()
        if pid == 0:
            os.close(turn)
            become_kernel(listener, context["language"])

        record.truncate(0)
        json.dump({"context": context, "pid": pid}, record)


def become_kernel(listener: socket.socket, language: str) -> None:
    try:
        os.setsid()
        null = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(null, stream)
        ContextKernel(listener, language).serve()
    finally:
        os._exit(1)


def stop(context: Context) -> None:
    """Returns once its kernel has ended."""
    with open_record(context["id"]) as record:
        if not try_lock(record):
            with contextlib.suppress(ProcessLookupError):
                os.kill(read_record(record)["pid"], signal.SIGTERM)
            fcntl.flock(record, fcntl.LOCK_EX)


def new_context(order: dict[str, str], others: dict[str, Context]) -> Context:
    port = min(set(PORTS) - {port_of(other) for other in others}, default=None)
    if port is None:
        raise RefusalError("full", f"a sandbox can have {len(PORTS)} contexts; remove one")
    return {
        "id": f"{port}-{os.urandom(8).hex()}",
        "language": order["language"],
        "cwd": order["cwd"],
    }


def carry_out(order: dict[str, str], turn: int) -> list[Context]:
    verb = order["verb"]
    contexts = all_contexts(os.getcwd())
    if verb == "list":
        return list(contexts.values())

    context = new_context(order, contexts) if verb == "create" else contexts.get(order["id"])
    if context is None:
        raise RefusalError("missing", order["id"])

    if verb in ("restart", "remove"):
        stop(context)
    if verb == "remove":
        os.unlink(os.path.join(RECORDS, context["id"]))
    else:
        start(context, turn)
    return [context]


def main() -> None:
    order = json.load(sys.stdin)
    os.makedirs(RECORDS, exist_ok=True)
    turn = os.open(RECORDS, os.O_RDONLY)
    fcntl.flock(turn, fcntl.LOCK_EX)

    try:
        print(json.dumps({"contexts": carry_out(order, turn)}))
    except RefusalError as refusal:
        field, value = refusal.args
        print(json.dumps({field: value}))


if __name__ == "__main__":
    main()
