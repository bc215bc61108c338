"""One call's hold on a connection, from its first try until its reply is closed."""

import ssl
import threading
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpcore
import httpx

from .._address import Address
from .._attempts import Setback, Stage
from .._codec import refusal
from .._lifeline import Lifeline
from .._tls import failed_handshake
from ..errors import CallCancelledError, UnreachableError
from . import runtime
from .duplex import send_duplex
from .pool import AsyncPool

_CONNECT_SECONDS = 10.0
_CONNECTED = (".connect_tcp.complete", ".connect_unix_socket.complete", ".start_tls.complete")

_NO_CONNECTION = (
    *(httpx.ConnectError, httpx.ConnectTimeout),
    *(httpcore.ConnectError, httpcore.ConnectTimeout),
)
_BREAKS = (
    httpx.TransportError,
    ssl.SSLError,
    *(httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException),
)


class AsyncReply:
    """One thread or task may read it, and any may close it.

    Without a pool, it makes a connection of its own, which its line holds from the start.
    """

    def __init__(self, address: Address, pool: AsyncPool | None, timeout: float | None) -> None:
        self.line = Lifeline(timeout)
        self._address = address
        self._is_pooled = pool is not None
        self._pool = pool or AsyncPool(address, closed=True)
        self._http = self._pool.borrow()
        self._unclosed = threading.Semaphore()
        self._response: httpx.Response | None = None
        self._pieces: AsyncIterator[bytes] | None = None  # Unless all of the body has come.
        self._early = b""
        self._disarm = None if timeout is None else runtime.call_later(timeout, self.line.expire)

    async def attempt(self, request: httpx.Request, *, duplex: bool, whole: bool) -> None:
        """Sends the request and takes in the body: `whole`, or just its first piece.

        Until then the caller has been given nothing, so a failure is a `Setback`.
        """
        await self._drop_response()

        left = self.line.remaining()
        patience = httpx.Timeout(left, connect=min(left or _CONNECT_SECONDS, _CONNECT_SECONDS))
        request.extensions["timeout"] = patience.as_dict()
        if not self._is_pooled:
            request.extensions["trace"] = self._hold_when_connected
        try:
            if duplex:
                self._response = response = await send_duplex(self._address, request, self.line)
            else:
                self._response = response = await self._http.send(request, stream=True)
            self.line.hold(self.network.get_extra_info("socket"))
            await self._take_in(response, whole=whole)
        except _NO_CONNECTION as error:
            if failure := failed_handshake(self._address.url, error):
                raise failure from error
            raise Setback(self._no_node(error), Stage.UNSENT) from error
        except _BREAKS as error:
            raise Setback(self._break(error), Stage.BROKEN) from error

        if not response.is_success and not response.is_informational:
            refused = refusal(response.status_code, self._early)
            raise Setback(refused, Stage.REFUSED, response.headers.get("Retry-After", ""))

    @property
    def is_upgraded(self) -> bool:
        return self._response is not None and self._response.is_informational

    @property
    def network(self) -> httpcore.AsyncNetworkStream:
        assert self._response is not None
        network: httpcore.AsyncNetworkStream = self._response.extensions["network_stream"]
        return network

    async def read(self) -> bytes:
        """The next piece of the body, or an empty one at its end."""
        piece, self._early = self._early, b""
        if piece or self._pieces is None:
            return piece
        with self.translating():
            return await self._next_piece()

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Goes around any use of the connection, and raises what really ended it."""
        self.line.check()
        try:
            yield
        except _BREAKS as error:
            raise self._break(error) from error

    async def close(self) -> None:
        """Hangs up, unless the reply has ended."""
        if not self._unclosed.acquire(blocking=False):
            return

        if self._disarm is not None:
            self._disarm()
        self.line.cut(CallCancelledError("the stream was closed"))
        try:
            await self._drop_response()
        finally:
            await self._pool.give_back()

    async def _hold_when_connected(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(_CONNECTED):
            network = details["return_value"]
            try:
                self.line.hold(network.get_extra_info("socket"))
            except BaseException:
                await network.aclose()
                raise

    async def _take_in(self, response: httpx.Response, *, whole: bool) -> None:
        if response.is_informational:
            return

        # Unlike the response's own iterators, this keeps the connection until the line lets go.
        assert isinstance(response.stream, httpx.AsyncByteStream)
        self._pieces = aiter(response.stream)

        pieces = [await self._next_piece()]
        while pieces[-1] and (whole or not response.is_success):
            pieces.append(await self._next_piece())
        self._early = b"".join(pieces)

    async def _next_piece(self) -> bytes:
        piece = b"" if self._pieces is None else await anext(self._pieces, b"")
        if not piece:
            self.line.check()
            self.line.let_go()
            self._pieces = None
        return piece

    async def _drop_response(self) -> None:
        self.line.hang_up()
        if self._response is not None:
            await self._response.aclose()

    def _no_node(self, cause: Exception) -> UnreachableError:
        self.line.remaining()
        return UnreachableError(
            f"cannot connect to {self._address.url}: {str(cause) or 'timed out'}; start a node "
            "with `cloche serve`, or point CLOCHE_URL or CLOCHE_DATA_DIR at one"
        )

    def _break(self, cause: Exception) -> UnreachableError:
        self.line.remaining()  # If the break was this side's doing, that raises why.
        reason = str(cause) or type(cause).__name__
        return UnreachableError(f"the connection to {self._address.url} broke: {reason}")
