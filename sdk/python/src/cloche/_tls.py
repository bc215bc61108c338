"""Whom a client trusts, and TLS sockets that behave as plain ones do."""

import functools
import os
import selectors
import socket
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from .errors import InvalidArgumentError, UnreachableError

T = TypeVar("T")

# Unlike epoll, these notice that another thread has closed the socket.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


def trusting(ca_file: str | None) -> ssl.SSLContext:
    """It trusts the host's authorities, and those in the file."""
    host = (os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    try:
        return _load(ca_file, (host, ca_file and Path(ca_file).read_bytes()))
    except OSError as error:
        reason = (
            "it has no certificate in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        )
        raise InvalidArgumentError(f"cannot use the CA file {ca_file}: {reason}") from error


@functools.lru_cache(maxsize=8)
def _load(ca_file: str | None, _version: object) -> ssl.SSLContext:
    """Loading takes tens of milliseconds, and a program may make a client for each sandbox."""
    context = ssl.create_default_context()
    context.sslsocket_class = _SharedSocket
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def failed_handshake(url: str, error: BaseException | None) -> UnreachableError | None:
    """What to raise if TLS is why no connection was made. Trying again would not help."""
    while error is not None and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__

    if isinstance(error, ssl.SSLCertVerificationError):
        return UnreachableError(
            f"the certificate of {url} is not trusted: {error.verify_message.rstrip('.')}; use a "
            "host that it names, and set CLOCHE_CA_FILE to its authority's certificate"
        )
    # A connection that merely broke, or ran out of time, has one of the subclasses.
    if type(error) is ssl.SSLError:
        return UnreachableError(f"TLS with {url} failed: {error.reason}; does it serve https?")
    return None


class _SharedSocket(ssl.SSLSocket):
    """One thread may read it while another writes, and any may shut it down.

    OpenSSL lets only one thread into a connection at a time. So each takes its turn without
    blocking, and does its waiting outside.
    """

    _turn: threading.Lock

    def __new__(cls, *_: Any, **__: Any) -> "_SharedSocket":
        made = super().__new__(cls)  # The base class never calls `__init__`.
        made._turn = threading.Lock()
        return made

    def settimeout(self, seconds: float | None) -> None:
        with self._turn:
            super().settimeout(seconds)

    def recv(self, *arguments: Any, **options: Any) -> bytes:
        return self._in_turn(functools.partial(super().recv, *arguments, **options))

    def send(self, *arguments: Any, **options: Any) -> int:
        return self._in_turn(functools.partial(super().send, *arguments, **options))

    def shutdown(self, how: int) -> None:
        # The base class would also stop encrypting and decrypting.
        socket.socket.shutdown(self, how)

    def _in_turn(self, operation: Callable[[], T]) -> T:
        while True:
            with self._turn:
                patience = self.gettimeout()
                super().settimeout(0)
                try:
                    return operation()
                except ssl.SSLWantReadError:
                    event = selectors.EVENT_READ
                except ssl.SSLWantWriteError:
                    event = selectors.EVENT_WRITE
                finally:
                    super().settimeout(patience)
            self._wait_for(event, patience)

    def _wait_for(self, event: int, patience: float | None) -> None:
        if (descriptor := self.fileno()) < 0:
            raise ConnectionAbortedError("the socket was closed")

        with _Selector() as selector:
            selector.register(descriptor, event)
            if not selector.select(patience):
                raise TimeoutError("timed out")
