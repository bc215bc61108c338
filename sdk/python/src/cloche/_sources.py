"""Reads what a caller gives to be sent."""

import io
import os
from collections.abc import Iterator
from typing import Any

from ._packing import PIECE_BYTES


def checked(piece: object) -> bytes:
    if not isinstance(piece, bytes | bytearray | memoryview):
        raise TypeError(
            f"a file or an iterable must give bytes, not {type(piece).__name__}; "
            'open a file with "rb", and encode text'
        )
    return bytes(piece)


def read_pieces(file: Any) -> Iterator[bytes]:
    """Gives each piece as soon as it has come."""
    # A thread that waits in a buffered file holds its lock. Closing the file would then hang, and
    # if it is stdin, Python would abort at exit. So a pipe or a terminal is read under its buffer.
    if _may_wait_for_ever(file):
        if early := _take_buffered(file):
            yield early
        file = file.raw

    read = getattr(file, "read1", file.read)
    while piece := read(PIECE_BYTES):
        yield piece


def _may_wait_for_ever(file: object) -> bool:
    return (
        os.name == "posix"
        and isinstance(file, io.BufferedReader)
        and isinstance(file.raw, io.FileIO)
        and not file.seekable()
        and os.get_blocking(file.fileno())
    )


def _take_buffered(file: io.BufferedReader) -> bytes:
    os.set_blocking(file.fileno(), False)
    try:
        return file.read1()
    finally:
        os.set_blocking(file.fileno(), True)
