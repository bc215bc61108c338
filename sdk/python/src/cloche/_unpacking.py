"""Merges a tar stream into a local folder.

The stream comes from a sandbox, so nothing in it is trusted. Its files and links are first made
under numbers in a hidden draft, where their names play no part. Only when all has arrived are the
folders made, and then the rest renamed into them. As a rename cannot replace a folder, no path can
come to lead through a link.
"""

import io
import os
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from .errors import ConflictError, InvalidArgumentError

_BUFFER_BYTES = 64 * 1024
_PERMISSIONS = 0o777  # Without the set-id bits.


def unpack(read: Callable[[], bytes], target: Path) -> None:
    """`read` gives the stream piece by piece, and then an empty one."""
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".cloche-draft-", dir=target) as folder:
        draft = _Draft(Path(folder))
        try:
            with tarfile.open(fileobj=_Reader(read), mode="r|") as archive:
                for entry in archive:
                    draft.add(entry, archive)
        except tarfile.TarError as error:
            raise InvalidArgumentError(f"the archive is damaged: {error}") from error

        # A stream that broke says so only at its end.
        while read():
            pass

        draft.check_fit(target)
        draft.move_into(target)


class _Reader(io.RawIOBase):
    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read
        self._rest = memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(self._read())
        piece, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)


def _inner_path(name: str) -> PurePath:
    path = PurePath(name)
    if path.anchor or ".." in path.parts or "\0" in name:
        raise InvalidArgumentError(f"the archive's {name!r} leads out of the folder")
    return path


class _Draft:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0
        self._folders: dict[PurePath, tarfile.TarInfo | None] = {}  # Each follows its parent.
        self._leaves: dict[PurePath, Path] = {}

    def add(self, entry: tarfile.TarInfo, archive: tarfile.TarFile) -> None:
        name = _inner_path(entry.name)
        for parent in reversed(name.parents):
            self._folders.setdefault(parent, None)

        if entry.isdir():
            self._folders[name] = entry if name.parts else None
        else:
            self._count += 1
            stand_in = self._folder / str(self._count)
            self._make(stand_in, entry, archive)
            os.utime(stand_in, (entry.mtime, entry.mtime), follow_symlinks=False)
            self._leaves[name] = stand_in

    def _make(self, path: Path, entry: tarfile.TarInfo, archive: tarfile.TarFile) -> None:
        mode = entry.mode & _PERMISSIONS
        if entry.isreg() and (content := archive.extractfile(entry)):
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                shutil.copyfileobj(content, file, _BUFFER_BYTES)
        elif entry.issym():
            path.symlink_to(entry.linkname)
        elif entry.islnk() and (original := self._leaves.get(_inner_path(entry.linkname))):
            os.link(original, path, follow_symlinks=False)
        elif entry.isfifo():
            os.mkfifo(path, mode)
        else:
            raise InvalidArgumentError(
                f"the archive's {entry.name!r} is a device, or a hard link to none of its files"
            )

    def check_fit(self, target: Path) -> None:
        if both := self._leaves.keys() & (self._folders.keys() | {PurePath()}):
            raise InvalidArgumentError(f"the archive's '{min(both)}' is both a folder and not one")

        for name in [*self._folders, *self._leaves]:
            path = target / name
            if name.parts and os.path.lexists(path):
                is_folder = stat.S_ISDIR(path.lstat().st_mode)
                if is_folder != (name in self._folders):
                    raise ConflictError(f"{path} is in the way: only one of the two is a folder")

    def move_into(self, target: Path) -> None:
        for name, entry in self._folders.items():
            mode = (entry.mode if entry else _PERMISSIONS) & _PERMISSIONS
            (target / name).mkdir(mode | stat.S_IRWXU, exist_ok=True)

        for name, stand_in in self._leaves.items():
            stand_in.replace(target / name)

        # Filling a folder changes its time, and needs rights that it may not be meant to keep.
        for name, entry in reversed(self._folders.items()):
            if entry is not None:
                path = target / name
                os.utime(path, (entry.mtime, entry.mtime))
                if withheld := stat.S_IRWXU & ~entry.mode:
                    path.chmod(path.stat().st_mode & ~withheld)
