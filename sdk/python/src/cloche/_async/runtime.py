"""What the SDK needs of asyncio. `_sync/runtime.py` gives the same names for threads."""

import asyncio
import functools
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
)
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from queue import SimpleQueue
from typing import IO, Any, ParamSpec, TypeAlias, TypeVar

from .._sources import checked
from .._sync import runtime as blocking

P = ParamSpec("P")
Handle = TypeVar("Handle", bound=AbstractAsyncContextManager[Any, None])

Stream: TypeAlias = IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]
"""Bytes that are sent as they come, and so only once."""

ITERABLES = (Iterable, AsyncIterable)

_Turn: TypeAlias = Future[bytes | None]


async def sleep(seconds: float) -> None:
    await asyncio.sleep(seconds)


class Opening(Coroutine[Any, Any, Handle]):
    """A coroutine for a handle, which `async with` also takes as it is."""

    def __init__(self, coroutine: Coroutine[Any, Any, Handle]) -> None:
        self._coroutine = coroutine

    async def __aenter__(self) -> Handle:
        self._handle = await self._coroutine
        await self._handle.__aenter__()
        return self._handle

    async def __aexit__(self, *exception: Any) -> None:
        await self._handle.__aexit__(*exception)

    def __await__(self) -> Generator[Any, None, Handle]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._coroutine.throw(*exception)

    def close(self) -> None:
        self._coroutine.close()


def opener(function: Callable[P, Coroutine[Any, Any, Handle]]) -> Callable[P, Opening[Handle]]:
    """Lets callers write `async with function()`, as well as `await function()`."""

    @functools.wraps(function)
    def open_handle(*args: P.args, **kwargs: P.kwargs) -> Opening[Handle]:
        return Opening(function(*args, **kwargs))

    return open_handle


def call_later(seconds: float, function: Callable[[], None]) -> Callable[[], object]:
    """Returns the way to call it off."""
    return asyncio.get_running_loop().call_later(seconds, function).cancel


def spawn(function: Callable[[], Coroutine[Any, Any, None]]) -> Callable[[], object]:
    """Runs it beside the caller, and returns the way to stop it."""
    return asyncio.create_task(function()).cancel


async def finish(function: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Runs a clean-up to its end. A cancellation that comes meanwhile is raised afterwards."""
    task = asyncio.create_task(function())
    cancellation = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error

    try:
        task.result()
    finally:
        if cancellation is not None:
            raise cancellation


async def pieces_of(stream: Stream) -> AsyncIterator[bytes]:
    """A file or a plain iterable may block, so a thread reads it.

    A read may never return. On a worker of the loop's executor, it would keep the loop from ending.
    """
    if isinstance(stream, AsyncIterable):
        async for piece in stream:
            yield checked(piece)
    else:
        turns: SimpleQueue[_Turn | None] = SimpleQueue()
        blocking.spawn(functools.partial(_take_turns, blocking.pieces_of(stream), turns))
        try:
            while True:
                turns.put(turn := _Turn())
                if (taken := await asyncio.wrap_future(turn)) is None:
                    return
                yield taken
        finally:
            turns.put(None)


def _take_turns(pieces: Iterator[bytes], turns: SimpleQueue[_Turn | None]) -> None:
    while (turn := turns.get()) is not None and turn.set_running_or_notify_cancel():
        try:
            turn.set_result(next(pieces, None))
        except BaseException as error:
            turn.set_exception(error)


async def feed(
    consume: Callable[[Callable[[], bytes]], None], read: Callable[[], Coroutine[Any, Any, bytes]]
) -> None:
    """Runs blocking code that pulls its input from `read`."""
    loop = asyncio.get_running_loop()
    await asyncio.to_thread(
        consume, lambda: asyncio.run_coroutine_threadsafe(read(), loop).result()
    )
