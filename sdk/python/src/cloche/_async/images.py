"""The root file systems that sandboxes start from."""

import os
from pathlib import Path

from .._codec import segment
from ..models import ImageInfo, PrunedImages
from .group import AsyncGroup
from .link import Call, Data


class AsyncImages(AsyncGroup):
    """A tenant can only `get` and `list` them. A sandbox's `create_image` makes one too.

    A new image replaces any of its name. Making one can take many minutes.
    """

    async def import_(self, source: str, *, name: str | None = None) -> ImageInfo:
        """`source` is a registry's reference, `docker-daemon:NAME:TAG`, or an image's digest.

        `name` is by default the reference.
        """
        return await self._link.post(ImageInfo, body={"source": source, "name": name})

    async def load(
        self, name: str, archive: os.PathLike[str] | Data, *, tag: str | None = None
    ) -> ImageInfo:
        """Streams an OCI layout's tar archive, or what `docker save` writes. It may be compressed.

        `archive` is a local path, bytes, a binary file or an iterable of bytes. `tag` chooses
        among several images in it.
        """
        if isinstance(archive, str | os.PathLike):
            with Path(archive).open("rb") as file:
                return await self.load(name, file, tag=tag)

        headers = {"Content-Type": "application/x-tar"}
        call = Call("PUT", segment(name), {"tag": tag}, data=archive, headers=headers)
        return await self._link.ask(ImageInfo, call)

    async def get(self, name: str) -> ImageInfo:
        """Takes a name or a digest."""
        return await self._link.get(ImageInfo, segment(name))

    async def delete(self, name: str) -> None:
        """Deletes a name, and its image unless that has another name or a sandbox uses it.

        For a digest, either of those is a conflict.
        """
        await self._link.fetch(Call("DELETE", segment(name)))

    async def prune(self) -> PrunedImages:
        """Deletes the images that have no name and that no sandbox uses."""
        return await self._link.ask(PrunedImages, Call("DELETE", "", {"unnamed": True}))

    async def list(self) -> list[ImageInfo]:
        """One for each name, and one for each image that has none."""
        return await self._link.collect(ImageInfo, "images", Call("GET"))
