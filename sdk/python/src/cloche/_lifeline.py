"""Lets any thread or task end a call that another is waiting on."""

import socket
import threading
import time
from contextlib import suppress

from .errors import CallTimeoutError


class Lifeline:
    """A call's time limit, its socket, and the reason why it was cut short.

    Closing a socket does not wake a thread that waits on it, but shutting it down does. The waiter
    then finds the reason with `check`.
    """

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._reason: BaseException | None = None

    def remaining(self) -> float | None:
        """In seconds. It raises if none are left."""
        left = None if self._deadline is None else self._deadline - time.monotonic()
        if left is not None and left <= 0:
            self.expire()
        self.check()
        return left

    def check(self) -> None:
        if self._reason is not None:
            raise self._reason

    def hold(self, connection: socket.socket) -> None:
        with self._lock:
            self._socket = connection
        self.check()

    def let_go(self) -> None:
        """Must come before the socket is closed, or serves another call."""
        with self._lock:
            self._socket = None

    def expire(self) -> None:
        self.cut(CallTimeoutError(f"the call took more than its timeout of {self._timeout:g} s"))

    def cut(self, reason: BaseException) -> None:
        self._reason = self._reason or reason
        self.hang_up()

    def hang_up(self) -> None:
        with self._lock:
            connection, self._socket = self._socket, None
            if connection is not None:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
