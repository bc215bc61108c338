"""Uploads whose source blocks, or whose link is slow."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import cloche
import pytest
from cloche import AsyncClient, AsyncSandbox, Client, Sandbox
from harness.processes import PROMPTLY
from harness.site import REPO

# Each leaves a line in the buffer of stdin, which then stays open and silent.
PROGRAMS = {
    "sync": """
with cloche.Sandbox.create() as box, box.exec_stream("head -1", stdin=stdin) as run:
    print([output.stdout for output in run])
""",
    "async": """
async def main():
    async with cloche.AsyncSandbox.create() as box, box.exec_stream("head -1", stdin=stdin) as run:
        print([output.stdout async for output in run])
asyncio.run(main())
""",
}
PRELUDE = "import asyncio, sys, cloche; stdin = sys.stdin.buffer; stdin.readline()"


@pytest.mark.parametrize("half", PROGRAMS)
def test_a_program_exits_while_its_input_still_blocks(half):
    source, sink = os.pipe()
    with os.fdopen(source, "rb") as stdin, os.fdopen(sink, "wb", buffering=0) as writer:
        writer.write(b"first\nsecond\n")
        printed = subprocess.check_output(
            [sys.executable, "-c", PRELUDE + PROGRAMS[half]],
            stdin=stdin,
            env=os.environ | {"PYTHONPATH": str(REPO / "sdk/python/src")},
            timeout=PROMPTLY,
        )
    assert printed == b"[b'second\\n']\n"


TIMEOUT = 1.0


@pytest.fixture(params=["trickles", "stalls"])
def slow_url(request):
    """A server that never answers. It reads slowly, or not at all until the time is nearly up."""
    over = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            if request.param == "stalls":
                over.wait(TIMEOUT * 0.9)
                connection.recv(32 << 20, socket.MSG_WAITALL)
                over.wait()
            while not over.wait(0.1):
                connection.recv(1 << 20)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        over.set()


@pytest.mark.parametrize("half", ["sync", "async"])
def test_a_timeout_bounds_an_upload_on_a_slow_link(slow_url, half):
    data = bytes(32 << 20)
    began = time.monotonic()
    with pytest.raises(cloche.CallTimeoutError):
        if half == "sync":
            Sandbox("any", client=Client(slow_url, timeout=TIMEOUT)).files.write("big", data)
        else:
            box = AsyncSandbox("any", client=AsyncClient(slow_url, timeout=TIMEOUT))
            asyncio.run(box.files.write("big", data))
    assert time.monotonic() - began < TIMEOUT * 1.8


def test_an_upload_within_its_timeout_arrives_whole(box):
    data = os.urandom(1 << 20)
    box.with_options(timeout=PROMPTLY).files.write("big", data)
    assert box.files.read("big") == data
