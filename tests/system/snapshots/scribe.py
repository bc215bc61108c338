"""Runs in a sandbox, and keeps a journal of marks twice: in its memory and on the disk.

Each connection gives a mark to append, and gets both copies back. A mark has a page and a block of
its own, so that every snapshot has new ones to carry. The file is opened with O_DIRECT, or else the
page cache in a snapshot's memory would hide a disk that had lost something.
"""

import json
import mmap
import os
import socket
import sys
from contextlib import suppress

BLOCK = 4096
CAPACITY = 4096 * BLOCK


def marks_in(pages, size):
    return [pages[at : at + BLOCK].strip().decode(errors="replace") for at in range(0, size, BLOCK)]


def serve(listener, disk):
    memory = mmap.mmap(-1, CAPACITY, mmap.MAP_PRIVATE)
    size = os.preadv(disk, [memoryview(memory)[: os.fstat(disk).st_size]], 0)

    while True:
        connection, _ = listener.accept()

        # The asker may have been killed.
        with connection, suppress(ConnectionError):
            if not (mark := connection.recv(BLOCK).strip()):
                continue

            memory[size : size + BLOCK] = mark.ljust(BLOCK)
            os.pwrite(disk, memoryview(memory)[size : size + BLOCK], size)
            os.fsync(disk)
            size += BLOCK

            with mmap.mmap(-1, size + BLOCK, mmap.MAP_PRIVATE) as stored:
                copies = marks_in(memory, size), marks_in(stored, os.preadv(disk, [stored], 0))
            connection.sendall(json.dumps(copies).encode() + b"\n")


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    disk = os.open("journal", os.O_RDWR | os.O_CREAT | os.O_DIRECT)
    if os.fork() == 0:
        serve(listener, disk)
