"""Makes a tar stream of a local folder."""

import io
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

PIECE_BYTES = 256 * 1024


def pack(folder: Path) -> Iterator[bytes]:
    """What the folder holds, without its sockets and devices. Links are not followed.

    A folder that cannot be listed raises here, and not midway through a request.
    """
    return _gathered(_blocks(folder, sorted(folder.iterdir(), reverse=True)))


def _blocks(root: Path, pending: list[Path]) -> Iterator[bytes]:
    # TarFile can only push its output, so it just describes the files, and spots hard links.
    with tarfile.open(fileobj=io.BytesIO(), mode="w") as describer:
        while pending:
            path = pending.pop()
            entry = describer.gettarinfo(path, path.relative_to(root).as_posix())
            if entry is None or entry.ischr() or entry.isblk():
                continue

            # A fraction of a second would cost each entry an extended header.
            entry.mtime = int(entry.mtime)
            yield entry.tobuf()

            if entry.isreg():
                yield from _content(path, entry.size)
            elif entry.isdir():
                pending += sorted(path.iterdir(), reverse=True)

    yield bytes(2 * tarfile.BLOCKSIZE)


def _content(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        left = size
        while left:
            if not (piece := file.read(min(left, PIECE_BYTES))):
                raise OSError(f"{path} shrank while it was being sent")
            left -= len(piece)
            yield piece

    yield bytes(-size % tarfile.BLOCKSIZE)


def _gathered(blocks: Iterable[bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for block in blocks:
        piece += block
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
