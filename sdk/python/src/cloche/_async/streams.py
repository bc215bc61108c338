"""Replies that are read as they come. Each holds a connection until it ends or is closed."""

import socket
from abc import abstractmethod
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

from .._codec import Fields, decode, parse
from .._output import Output, output_of
from ..errors import ClocheError, InternalError, UnreachableError
from ..models import CommandResult, ProcessRecord, SandboxEvent, WatchEvent
from . import runtime
from .duplex import READ_BYTES
from .link import AsyncLink, Call
from .reply import AsyncReply

Ending = TypeVar("Ending")
Self = TypeVar("Self", bound="AsyncStream")


class AsyncStream:
    def __init__(self, reply: AsyncReply) -> None:
        self._reply = reply

    async def __aenter__(self: Self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Hangs up. A thread or task that is reading gets `CallCancelledError`."""
        await runtime.finish(self._reply.close)

    async def _next_piece(self) -> bytes:
        """Closes the stream at its end, and if it fails."""
        piece = b""
        try:
            piece = await self._reply.read()
        finally:
            if not piece:
                await self.close()
        return piece


class AsyncDownload(AsyncStream):
    """Iterating gives the bytes of a file or an archive, in pieces."""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while piece := await self.read():
            yield piece

    async def read(self) -> bytes:
        """The next piece, or an empty one at the end."""
        return await self._next_piece()


class AsyncEvents(AsyncStream):
    """A JSON object a line."""

    def __init__(self, reply: AsyncReply) -> None:
        super().__init__(reply)
        self._lines: deque[bytes] = deque()
        self._partial = b""

    async def _next_event(self) -> dict[str, Any] | None:
        while not self._lines:
            if not (piece := await self._next_piece()):
                return None
            *lines, self._partial = (self._partial + piece).split(b"\n")
            self._lines.extend(filter(None, lines))

        event = parse(self._lines.popleft())
        if failure := event.get("error"):
            await self.close()
            raise ClocheError.from_failure(failure)
        return event


def _cut_short() -> UnreachableError:
    return UnreachableError("the stream ended before its last line")


class AsyncOutputs(AsyncEvents, Generic[Ending]):
    """A program's output, and then how it ended."""

    _ending: Ending | None = None

    async def __aiter__(self) -> AsyncIterator[Output]:
        while (event := await self._next_event()) is not None:
            self._note(event)
            if output := output_of(event):
                yield output

        if self._ending is None:
            raise _cut_short()

    async def wait(self) -> Ending:
        """Reads to the end, and drops the output on the way."""
        async for _ in self:
            pass
        assert self._ending is not None
        return self._ending

    @abstractmethod
    def _note(self, event: Fields) -> None:
        """Takes from an event what is not output."""


class AsyncExecStream(AsyncOutputs[CommandResult]):
    """A running command. Iterating gives its output, and closing it early kills it."""

    def _note(self, event: Fields) -> None:
        if result := event.get("result"):
            self._ending = decode(CommandResult, result)


class AsyncAttachment(AsyncOutputs[ProcessRecord]):
    """Iterating gives a process's output. Closing it leaves the process running."""

    next_offset: int
    """Where to attach to get what follows the output so far."""
    dropped: int
    """How many bytes after the offset had already left the log."""

    def __init__(self, reply: AsyncReply, offset: int) -> None:
        super().__init__(reply)
        self.next_offset = offset
        self.dropped = 0

    def _note(self, event: Fields) -> None:
        self.next_offset = event.get("next_offset", self.next_offset)
        self.dropped += event.get("dropped", 0)
        if record := event.get("process"):
            self._ending = decode(ProcessRecord, record)


class AsyncWatch(AsyncEvents):
    """Iterating gives changes to files, until the watched folder goes."""

    async def __aiter__(self) -> AsyncIterator[WatchEvent]:
        while (event := await self._next_event()) is not None:
            if event.get("type") not in (None, "ready"):
                yield decode(WatchEvent, event)

    @classmethod
    async def _start(cls, link: AsyncLink, call: Call) -> "AsyncWatch":
        watch = cls(await link.open(call))
        while (event := await watch._next_event()) is not None:
            if event.get("type") == "ready":
                return watch
        raise _cut_short()


class AsyncEventStream(AsyncEvents):
    """Iterating gives what happens to sandboxes. It has no end but a failure, or `close`."""

    async def __aiter__(self) -> AsyncIterator[SandboxEvent]:
        while (event := await self._next_event()) is not None:
            if "type" in event:
                yield decode(SandboxEvent, event)
        raise UnreachableError("the node ended the stream of events")

    @classmethod
    async def _start(cls, link: AsyncLink) -> "AsyncEventStream":
        events = cls(await link.open(Call("GET", "/v1/events")))
        if await events._next_event() is None:
            raise _cut_short()
        return events


class AsyncConnection(AsyncStream):
    """Bytes to and from a port or a language server. One thread or task may use each direction."""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while piece := await self.read():
            yield piece

    async def read(self, max_bytes: int = READ_BYTES) -> bytes:
        """What has come, once anything has. It is empty when the other end has no more."""
        with self._reply.translating():
            piece = await self._reply.network.read(max_bytes)
        if not piece:
            self._reply.line.check()
        return piece

    async def write(self, data: bytes) -> None:
        """Sends all of it."""
        with self._reply.translating():
            await self._reply.network.write(data)

    def write_eof(self) -> None:
        """Ends this direction. The other stays open."""
        self._reply.line.check()

        # If the connection has broken, reading says so.
        with suppress(OSError):
            self._reply.network.get_extra_info("socket").shutdown(socket.SHUT_WR)

    @classmethod
    async def _start(cls, link: AsyncLink, path: str, query: Fields) -> "AsyncConnection":
        headers = {"Connection": "Upgrade", "Upgrade": "tcp"}
        reply = await link.open(Call("GET", path, query, headers=headers))
        if not reply.is_upgraded:
            await reply.close()
            raise InternalError("the node did not switch protocols; is a proxy in between?")
        return cls(reply)
