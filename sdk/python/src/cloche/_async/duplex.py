"""A request whose body is still being sent while its reply is read.

httpx sends all of a body before it reads anything. A command that echoes a large input would then
fill the buffers both ways, and both ends would wait for ever. So such a request gets a connection
of its own, driven with the parts that httpx is made of.
"""

import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import h11
import httpcore
import httpx

from .._address import Address
from .._lifeline import Lifeline
from . import runtime

READ_BYTES = 256 * 1024


async def send_duplex(address: Address, request: httpx.Request, line: Lifeline) -> httpx.Response:
    """Returns once the head of the reply has come. Closing the response hangs up."""
    backend, patience = httpcore.AnyIOBackend(), request.extensions["timeout"]["connect"]
    if address.socket_path is None:
        network = await backend.connect_tcp(address.host, address.port, patience)
    else:
        network = await backend.connect_unix_socket(address.socket_path, patience)
    if address.tls is not None:
        network = await _secure(network, address.tls, address.host, patience)

    exchange = AsyncExchange(network, request, line)
    try:
        head = await exchange.begin()
    except BaseException:
        await runtime.finish(exchange.aclose)
        raise

    extensions = {"network_stream": network}
    return httpx.Response(
        head.status_code, headers=list(head.headers), stream=exchange, extensions=extensions
    )


async def _secure(
    network: httpcore.AsyncNetworkStream, tls: ssl.SSLContext, host: str, patience: float
) -> httpcore.AsyncNetworkStream:
    try:
        return await network.start_tls(tls, host, patience)
    except BaseException:
        await runtime.finish(network.aclose)  # httpcore leaves it open after a cancellation.
        raise


def _chunk(piece: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(piece), piece)


class AsyncExchange(httpx.AsyncByteStream):
    """Iterating gives the body of the reply."""

    def __init__(
        self, network: httpcore.AsyncNetworkStream, request: httpx.Request, line: Lifeline
    ) -> None:
        self._network = network
        self._request = request
        self._line = line
        self._http = h11.Connection(h11.CLIENT)
        self._stop_sending: Callable[[], object] = lambda: None

    async def begin(self) -> h11.Response:
        self._line.hold(self._network.get_extra_info("socket"))

        request = self._request
        head = h11.Request(
            method=request.method, target=request.url.raw_path, headers=request.headers.raw
        )
        await self._network.write(self._http.send(head))
        self._stop_sending = runtime.spawn(self._send_body)

        while not isinstance(event := await self._next_event(), h11.Response):
            pass
        return event

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._next_event(), h11.Data):
            yield bytes(event.data)

    async def aclose(self) -> None:
        self._stop_sending()
        self._line.hang_up()
        await self._network.aclose()

    async def _send_body(self) -> None:
        """Does its own framing, since two threads cannot share the state of h11."""
        assert isinstance(self._request.stream, httpx.AsyncByteStream)
        chunked = "Transfer-Encoding" in self._request.headers
        try:
            # If the node stops reading, its reply says why.
            with suppress(httpcore.WriteError, ssl.SSLError):
                async for piece in self._request.stream:
                    await self._network.write(_chunk(piece) if chunked and piece else piece)
                if chunked:
                    await self._network.write(_chunk(b""))
        except Exception as error:
            # The command must not take a broken input for a whole one.
            self._line.cut(error)

    async def _next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                self._http.receive_data(await self._network.read(READ_BYTES))
        except h11.RemoteProtocolError as error:
            raise httpcore.RemoteProtocolError("the reply was cut short") from error
        return event
