"""A node, and all that is not about one sandbox."""

import copy
import dataclasses
import os
from types import EllipsisType

from .._address import discover
from .._attempts import DEFAULT_RETRIES, check_limits
from ..models import Drain, Health, Info, Nodes, Reloaded
from . import runtime
from .images import AsyncImages
from .link import AsyncLink, Call
from .pool import AsyncPool
from .runtime import opener
from .stored import (
    AsyncCheckpoints,
    AsyncPools,
    AsyncSandboxes,
    AsyncTemplates,
    AsyncTenants,
    AsyncVolumes,
)
from .streams import AsyncEventStream
from .tools import AsyncPython, AsyncTools


class AsyncClient:
    """Kept-alive connections to one node, for any number of calls at once.

    `url` is `http://HOST:PORT`, `https://HOST:PORT` or `unix:PATH`. It and `token` default to
    CLOCHE_URL and CLOCHE_TOKEN, and else to those of this user's `cloche serve`. A `token` that is
    None or empty is refused, so that a sandbox's missing token never turns into the admin's.

    `ca_file` has authorities in PEM to trust beside the host's. It defaults to CLOCHE_CA_FILE.

    `timeout` bounds each call as a whole, in seconds: with its retries, and a stream until it is
    closed. `retries` bounds how often a request is sent again, where that is safe.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | EllipsisType | None = ...,
        *,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        address = discover(url, token, ca_file)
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

    @opener
    async def follow_events(self) -> AsyncEventStream:
        """Follows the lives of the sandboxes that the token can see, on every node.

        It returns once no later event will be missed.
        """
        return await AsyncEventStream._start(self._link)

    async def nodes(self) -> Nodes:
        """This node and the rest of its cluster. This and the next four need the admin token."""
        return await self._link.get(Nodes, "/v1/nodes")

    async def drain(self) -> Drain:
        """This node takes no more sandboxes, and tries once to move each to another."""
        return await self._link.post(Drain, "/v1/drain")

    async def undrain(self) -> None:
        """Lets this node take sandboxes again."""
        await self._link.fetch(Call("DELETE", "/v1/drain"))

    async def reload(self) -> Reloaded:
        """Has this node read its config file again. If any of that is bad, nothing changes."""
        return await self._link.post(Reloaded, "/v1/reload")

    async def metrics(self) -> str:
        """This node's, in Prometheus's text format."""
        return (await self._link.fetch(Call("GET", "/metrics"))).decode()

    @property
    def tenants(self) -> AsyncTenants:
        return AsyncTenants(self._link.under("/v1/tenants"))

    @property
    def pools(self) -> AsyncPools:
        return AsyncPools(self._link.under("/v1/pools"))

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
