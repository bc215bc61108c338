"""Sends requests to a node, and tries them again where that is safe."""

import dataclasses
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import httpx

from .._address import Address
from .._attempts import Attempts, Setback
from .._codec import Fields, decode, encode_body, encode_query, parse
from .._lifeline import Lifeline
from ..errors import IncompleteError, NotFoundError
from . import runtime
from .pool import AsyncPool
from .reply import AsyncReply

T = TypeVar("T")

# What fits in the buffer of any socket.
_SENT_AT_ONCE_BYTES = 16 * 1024

Data: TypeAlias = bytes | bytearray | memoryview | str | runtime.Stream
"""Text is sent as UTF-8."""


@dataclass(slots=True)
class Call:
    method: str
    path: str = ""
    query: Fields | None = None
    body: Fields | None = None
    data: Data = b""
    headers: Mapping[str, str] | None = None
    repeatable: bool = False  # As a GET always is: doing it twice does no more than once.
    duplex: bool = False


def bytes_of(data: Data) -> bytes | runtime.Stream:
    if isinstance(data, str):
        return data.encode()
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)

    is_stream = isinstance(data, runtime.ITERABLES) or hasattr(data, "read")
    if not is_stream or isinstance(data, Mapping):
        raise TypeError(
            "data must be text, bytes, a binary file or an iterable of bytes, "
            f"not {type(data).__name__}"
        )
    return data


@dataclass(frozen=True, slots=True)
class AsyncLink:
    """The routes under one prefix of one node."""

    address: Address
    pool: AsyncPool
    timeout: float | None
    retries: int
    prefix: str = ""

    def under(self, path: str) -> "AsyncLink":
        return dataclasses.replace(self, prefix=self.prefix + path)

    async def get(self, model: type[T], path: str = "", query: Fields | None = None) -> T:
        return await self.ask(model, Call("GET", path, query))

    async def post(self, model: type[T], path: str = "", body: Fields | None = None) -> T:
        return await self.ask(model, Call("POST", path, body=body))

    async def ask(self, model: type[T], call: Call) -> T:
        return decode(model, parse(await self.fetch(call)))

    async def collect(self, model: type[T], key: str, call: Call) -> list[T]:
        """The list under `key` of the reply, and of the pages after it."""
        items: list[T] = []
        gap = None
        while True:
            page = parse(await self.fetch(call))
            items += (decode(model, item) for item in page.get(key) or [])
            gap = gap or page.get("incomplete")
            if not (cursor := page.get("next_cursor")):
                break
            call = dataclasses.replace(call, query={**(call.query or {}), "cursor": cursor})

        if gap:
            error = IncompleteError(f"the reply is incomplete: {gap}")
            error.partial = items
            raise error
        return items

    async def fetch(self, call: Call) -> bytes:
        """The whole body of the reply."""
        reply = await self.open(call, whole=True)
        try:
            return await reply.read()
        finally:
            await reply.close()

    async def open(self, call: Call, *, whole: bool = False) -> AsyncReply:
        """The caller must close the reply."""
        content = bytes_of(call.data) if call.body is None else encode_body(call.body)
        is_long = not isinstance(content, bytes) or len(content) > _SENT_AT_ONCE_BYTES

        # A time limit ends an upload by shutting its socket. httpx shows that of a kept-alive
        # connection only once the reply has begun, so such an upload gets a new one.
        pool = None if is_long and self.timeout is not None else self.pool

        reply = AsyncReply(self.address, pool, self.timeout)
        try:
            await self._persist(call, content, reply, whole=whole)
        except BaseException:
            await runtime.finish(reply.close)
            raise
        return reply

    async def _persist(
        self, call: Call, content: bytes | runtime.Stream, reply: AsyncReply, *, whole: bool
    ) -> None:
        attempts = Attempts(
            self.retries,
            replayable=isinstance(content, bytes),
            repeatable=call.repeatable or call.method == "GET",
        )

        while True:
            try:
                request = self._request(call, content, reply.line)
                return await reply.attempt(request, duplex=call.duplex, whole=whole)
            except Setback as setback:
                error, pause = setback.error, attempts.pause_after(setback)

                # The try whose reply was lost is the one that deleted it.
                gone = call.method == "DELETE" and isinstance(error, NotFoundError)
                if gone and attempts.perhaps_done:
                    return None
                if pause is None:
                    raise error from setback.__cause__

            await runtime.sleep(min(pause, reply.line.remaining() or pause))

    def _request(
        self, call: Call, content: bytes | runtime.Stream, line: Lifeline
    ) -> httpx.Request:
        headers = {"Accept-Encoding": "identity", **(call.headers or {})}
        if self.address.token:
            headers["Authorization"] = f"Bearer {self.address.token}"
        if call.body is not None:
            headers["Content-Type"] = "application/json"

        query = encode_query(call.query) if call.query else ""
        return httpx.Request(
            call.method,
            f"{self.address.origin}{self.prefix}{call.path}{query}",
            headers=headers,
            content=content if isinstance(content, bytes) else _watched(content, line),
        )


async def _watched(stream: runtime.Stream, line: Lifeline) -> AsyncIterator[bytes]:
    async for piece in runtime.pieces_of(stream):
        line.check()
        yield piece
