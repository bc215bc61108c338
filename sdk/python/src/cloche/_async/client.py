"""A node, and all that is not about one sandbox."""

import copy
import dataclasses
from types import EllipsisType

from .._address import discover
from .._attempts import DEFAULT_RETRIES, check_limits
from ..models import Health, Info
from . import runtime
from .images import AsyncImages
from .link import AsyncLink
from .pool import AsyncPool
from .stored import AsyncCheckpoints, AsyncSandboxes, AsyncTemplates, AsyncVolumes
from .tools import AsyncPython, AsyncTools


class AsyncClient:
    """Kept-alive connections to one node, for any number of calls at once.

    `url` is `http://HOST:PORT` or `unix:PATH`. It and `token` default to CLOCHE_URL and
    CLOCHE_TOKEN, and else to those of this user's `cloche serve`. A `token` that is None or empty
    is refused, so that a sandbox's missing token never turns into the admin's.

    `timeout` bounds each call as a whole, in seconds: with its retries, and a stream until it is
    closed. `retries` bounds how often a request is sent again, where that is safe.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | EllipsisType | None = ...,
        *,
        timeout: float | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        address = discover(url, token)
        check_limits(timeout, retries)
        self._link = AsyncLink(address, AsyncPool(address), timeout, retries)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Gives up the kept-alive connections. It ends no call, and deletes no sandbox."""
        await runtime.finish(self._link.pool.close)

    def with_options(
        self, *, timeout: float | EllipsisType | None = ..., retries: int | None = None
    ) -> "AsyncClient":
        """A client with other limits, on the same connections."""
        client = copy.copy(self)
        client._link = dataclasses.replace(
            self._link,
            timeout=self._link.timeout if isinstance(timeout, EllipsisType) else timeout,
            retries=self._link.retries if retries is None else retries,
        )
        check_limits(client._link.timeout, client._link.retries)
        return client

    def _twin(self) -> "AsyncClient":
        """The same, on connections of its own."""
        client = copy.copy(self)
        client._link = dataclasses.replace(self._link, pool=AsyncPool(self._link.address))
        return client

    @property
    def url(self) -> str:
        return self._link.address.url

    async def health(self) -> Health:
        """Checks that the node answers, whatever the token."""
        return await self._link.get(Health, "/healthz")

    async def info(self) -> Info:
        """The node's version, defaults, pools and plugins, and what each backend can do."""
        return await self._link.get(Info, "/v1/info")

    @property
    def sandboxes(self) -> AsyncSandboxes:
        return AsyncSandboxes(self._link.under("/v1/sandboxes"))

    @property
    def images(self) -> AsyncImages:
        return AsyncImages(self._link.under("/v1/images"))

    @property
    def checkpoints(self) -> AsyncCheckpoints:
        return AsyncCheckpoints(self._link.under("/v1/checkpoints"))

    @property
    def templates(self) -> AsyncTemplates:
        return AsyncTemplates(self._link.under("/v1/templates"))

    @property
    def volumes(self) -> AsyncVolumes:
        return AsyncVolumes(self._link.under("/v1/volumes"))

    @property
    def tools(self) -> AsyncTools:
        return AsyncTools(self._link.under("/v1/tools"))

    @property
    def python(self) -> AsyncPython:
        return AsyncPython(self.tools)
