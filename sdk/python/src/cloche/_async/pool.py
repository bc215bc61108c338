"""Kept-alive connections to one node."""

import functools
import ssl
import threading

import httpx

from .._address import Address

# No call may wait for another's connection, since that one may run for hours.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=30)


@functools.cache
def _no_trust() -> ssl.SSLContext:
    """For a node without TLS, since httpx's own context would take long to load its authorities."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class AsyncPool:
    """Closing it breaks no call, present or future. It only keeps no connection past them."""

    def __init__(self, address: Address, *, closed: bool = False) -> None:
        self._address = address
        self._lock = threading.Lock()
        self._http: httpx.AsyncClient | None = None
        self._borrowers = 0
        self._closed = closed

    def borrow(self) -> httpx.AsyncClient:
        with self._lock:
            self._http = self._http or self._open()
            self._borrowers += 1
            return self._http

    async def give_back(self) -> None:
        with self._lock:
            self._borrowers -= 1
        await self._drop_if_unwanted()

    async def close(self) -> None:
        self._closed = True
        await self._drop_if_unwanted()

    def _open(self) -> httpx.AsyncClient:
        tls = self._address.tls or _no_trust()
        if not self._address.is_local:
            return httpx.AsyncClient(limits=_LIMITS, verify=tls)

        # With a transport of its own, a client ignores the proxy variables.
        transport = httpx.AsyncHTTPTransport(
            uds=self._address.socket_path, limits=_LIMITS, verify=tls
        )
        return httpx.AsyncClient(transport=transport, trust_env=False)

    async def _drop_if_unwanted(self) -> None:
        with self._lock:
            if self._http is None or self._borrowers or not self._closed:
                return
            http, self._http = self._http, None
        await http.aclose()
