"""What the SDK needs of threads. Unlike its neighbours, this file is written by hand.

`_async/runtime.py` gives the same names for asyncio, and says what each is for.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import IO, ParamSpec, TypeAlias, TypeVar

from .._sources import checked, read_pieces

P = ParamSpec("P")
T = TypeVar("T")

Stream: TypeAlias = IO[bytes] | Iterable[bytes]

ITERABLES = (Iterable,)


def sleep(seconds: float) -> None:
    time.sleep(seconds)


def opener(function: Callable[P, T]) -> Callable[P, T]:
    return function


def call_later(seconds: float, function: Callable[[], None]) -> Callable[[], object]:
    timer = threading.Timer(seconds, function)
    timer.daemon = True
    timer.start()
    return timer.cancel


def spawn(function: Callable[[], None]) -> Callable[[], object]:
    # A thread cannot be stopped. This one ends when it next finds its socket closed.
    threading.Thread(target=function, daemon=True).start()
    return lambda: None


def finish(function: Callable[[], None]) -> None:
    function()


def pieces_of(stream: Stream) -> Iterator[bytes]:
    return map(checked, read_pieces(stream) if hasattr(stream, "read") else stream)


def feed(consume: Callable[[Callable[[], bytes]], None], read: Callable[[], bytes]) -> None:
    consume(read)
