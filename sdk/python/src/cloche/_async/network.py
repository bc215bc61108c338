"""The ways into a sandbox's servers, and its way out."""

from collections.abc import Sequence

from .._codec import segment
from ..models import EgressRule, EgressStatus, LanguageServer, Preview
from .group import AsyncGroup
from .link import Call
from .runtime import opener
from .streams import AsyncConnection


class AsyncPorts(AsyncGroup):
    @opener
    async def connect(self, port: int) -> AsyncConnection:
        """Joins a TCP port on the sandbox's loopback. If nothing listens, it is not found."""
        return await AsyncConnection._start(self._link, "/ports" + segment(port), {})

    async def create_preview(self, port: int, *, ttl_seconds: float | None = None) -> Preview:
        """A URL that reaches the port without a token, until it expires."""
        body = {"port": port, "ttl_seconds": ttl_seconds}
        return await self._link.post(Preview, "/previews", body)


class AsyncLanguageServers(AsyncGroup):
    @opener
    async def connect(
        self, name: str, *, cwd: str | None = None, user: str | None = None
    ) -> AsyncConnection:
        """Starts a server by its name or language, and joins its stdin and stdout."""
        path = "/language-servers" + segment(name)
        return await AsyncConnection._start(self._link, path, {"cwd": cwd, "user": user})

    async def list(self) -> list[LanguageServer]:
        """Those that the sandbox has now."""
        call = Call("GET", "/language-servers")
        return await self._link.collect(LanguageServer, "language_servers", call)


class AsyncEgressRules(AsyncGroup):
    async def get(self) -> EgressStatus:
        """What the sandbox may reach, and what it was denied."""
        return await self._link.get(EgressStatus, "/egress")

    async def set(
        self, *, allow: Sequence[EgressRule] | None = None, secrets: Sequence[str] | None = None
    ) -> EgressStatus:
        """Replaces both lists, and closes the connections that they no longer allow."""
        call = Call("PUT", "/egress", body={"allow": allow, "secrets": secrets})
        return await self._link.ask(EgressStatus, call)
