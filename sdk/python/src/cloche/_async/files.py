"""A sandbox's files and folders."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from .._codec import octal
from .._packing import pack
from .._unpacking import unpack
from ..models import FileInfo, Matches, Replaced, Transferred, TreeSize
from . import runtime
from .group import AsyncGroup
from .link import Call, Data
from .runtime import opener
from .streams import AsyncDownload, AsyncWatch


class AsyncFiles(AsyncGroup):
    """A relative path starts at the image's working directory. `user` is whose rights to use.

    Folders and trees are streamed with their modes, times and links. Such a copy merges: it
    replaces files and deletes nothing. One that breaks changes nothing.
    """

    async def read(
        self,
        path: str,
        *,
        user: str | None = None,
        offset: int | None = None,
        length: int | None = None,
    ) -> bytes:
        query = {"path": path, "user": user, "offset": offset, "length": length}
        return await self._link.fetch(Call("GET", "/files", query))

    async def read_text(self, path: str, *, user: str | None = None, errors: str = "strict") -> str:
        """Decodes the file as UTF-8."""
        return (await self.read(path, user=user)).decode(errors=errors)

    @opener
    async def download(
        self,
        path: str,
        *,
        user: str | None = None,
        offset: int | None = None,
        length: int | None = None,
    ) -> AsyncDownload:
        """As `read`, but piece by piece."""
        query = {"path": path, "user": user, "offset": offset, "length": length}
        return AsyncDownload(await self._link.open(Call("GET", "/files", query)))

    async def write(
        self, path: str, data: Data, *, user: str | None = None, mode: str | None = None
    ) -> Transferred:
        """Takes effect when all of it has arrived, and makes missing folders.

        `data` is text, bytes, a binary file or an iterable of bytes. `mode` is octal, as "755".
        """
        call = Call("PUT", "/files", {"path": path, "user": user, "mode": octal(mode)}, data=data)
        return await self._link.ask(Transferred, call)

    async def stat(
        self, path: str, *, user: str | None = None, follow: bool | None = None
    ) -> FileInfo:
        """Without `follow`, a symbolic link is described as itself."""
        query = {"path": path, "user": user, "follow": follow}
        return await self._link.get(FileInfo, "/files/stat", query)

    async def list(
        self,
        path: str | None = None,
        *,
        user: str | None = None,
        depth: int | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        page_size: int | None = None,
    ) -> list[FileInfo]:
        """All entries down to `depth`, where 0 is no bound."""
        globs = {"include": include, "exclude": exclude}
        query = {"path": path, "user": user, "depth": depth, "limit": page_size, **globs}
        return await self._link.collect(FileInfo, "entries", Call("GET", "/files/list", query))

    async def make_folder(
        self, path: str, *, user: str | None = None, mode: str | None = None
    ) -> FileInfo:
        """Makes missing parents too. A folder that exists is no error."""
        body = {"path": path, "user": user, "mode": octal(mode)}
        return await self._link.post(FileInfo, "/files/mkdir", body)

    async def move(
        self, from_: str, to: str, *, user: str | None = None, overwrite: bool | None = None
    ) -> FileInfo:
        """`to` is the new path, not a folder to move into."""
        body = {"from": from_, "to": to, "user": user, "overwrite": overwrite}
        return await self._link.post(FileInfo, "/files/move", body)

    async def remove(
        self, path: str, *, user: str | None = None, recursive: bool | None = None
    ) -> None:
        """A folder that is not empty needs `recursive`."""
        query = {"path": path, "user": user, "recursive": recursive}
        await self._link.fetch(Call("DELETE", "/files", query))

    async def search(
        self,
        pattern: str,
        *,
        path: str | None = None,
        user: str | None = None,
        literal: bool | None = None,
        ignore_case: bool | None = None,
        multiline: bool | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        limit: int | None = None,
    ) -> Matches:
        """The first match of each line. `pattern` is in RE2's syntax, unless `literal`."""
        where = {"path": path, "user": user, "include": include, "exclude": exclude}
        how = {"literal": literal, "ignore_case": ignore_case, "multiline": multiline}
        body = {"pattern": pattern, "limit": limit, **where, **how}
        return await self._link.post(Matches, "/search", body)

    async def replace(
        self,
        pattern: str,
        replacement: str,
        *,
        path: str | None = None,
        user: str | None = None,
        literal: bool | None = None,
        ignore_case: bool | None = None,
        multiline: bool | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        dry_run: bool | None = None,
    ) -> Replaced:
        """Changes every match, or with `dry_run` only counts them."""
        where = {"path": path, "user": user, "include": include, "exclude": exclude}
        how = {"literal": literal, "ignore_case": ignore_case, "multiline": multiline}
        body = {"pattern": pattern, "replacement": replacement, "dry_run": dry_run, **where, **how}
        return await self._link.post(Replaced, "/replace", body)

    @opener
    async def watch(
        self,
        path: str | None = None,
        *,
        user: str | None = None,
        recursive: bool | None = None,
        exclude: Sequence[str] | None = None,
    ) -> AsyncWatch:
        """Returns once the watch is in place, so it sees every change made after that."""
        query = {"path": path, "user": user, "recursive": recursive, "exclude": exclude}
        return await AsyncWatch._start(self._link, Call("GET", "/watch", query))

    async def push_folder(
        self, local: str | os.PathLike[str], path: str, *, user: str | None = None
    ) -> TreeSize:
        """Copies what the local folder holds into the sandbox's folder `path`."""
        return await self.push_tree(path, pack(Path(local)), user=user)

    async def pull_folder(
        self, path: str, local: str | os.PathLike[str], *, user: str | None = None
    ) -> None:
        """Copies what `path` holds into the local folder, and never writes outside that.

        It applies the umask, and drops set-id bits. A symbolic link is kept wherever it points.
        """
        async with self.pull_tree(path, user=user) as archive:
            await runtime.feed(functools.partial(unpack, target=Path(local)), archive.read)

    async def push_tree(self, path: str, data: Data, *, user: str | None = None) -> TreeSize:
        """Unpacks a tar archive, which may be gzipped, into `path`."""
        call = Call("PUT", "/tree", {"path": path, "user": user}, data=data)
        return await self._link.ask(TreeSize, call)

    @opener
    async def pull_tree(self, path: str, *, user: str | None = None) -> AsyncDownload:
        """What `path` holds, as a tar archive."""
        call = Call("GET", "/tree", {"path": path, "user": user})
        return AsyncDownload(await self._link.open(call))

    async def measure_tree(self, path: str, *, user: str | None = None) -> TreeSize:
        return await self._link.get(TreeSize, "/tree/size", {"path": path, "user": user})
