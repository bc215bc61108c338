"""Finds the node that a client should talk to."""

import ipaddress
import json
import os
import re
import ssl
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import EllipsisType

from ._tls import trusting
from .errors import InvalidArgumentError, UnauthenticatedError

DEFAULT_URL = "http://127.0.0.1:7070"

_HTTP_URL = re.compile(r"(https?)://(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::(\d+))?/?", re.ASCII | re.I)
_FORMS = "http://HOST:PORT, https://HOST:PORT or unix:PATH"
_MAX_PORT = 65535


@dataclass(frozen=True)
class Address:
    url: str
    is_local: bool  # On this machine: at a loopback address, or wherever it has announced.
    host: str = "localhost"
    port: int = 80
    socket_path: str | None = None
    token: str = field(default="", repr=False)
    ca_file: str | None = None
    tls: ssl.SSLContext | None = field(default=None, repr=False)

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.tls else 'http'}://{host}:{self.port}"


def discover(
    url: str | None, token: str | EllipsisType | None, ca_file: str | os.PathLike[str] | None
) -> Address:
    """What is left out comes from the environment, and else from the node's data folder."""
    if not isinstance(url, str | None):
        raise TypeError(f"`url` must be {_FORMS}, not {type(url).__name__}")

    url = (url or _variable("CLOCHE_URL") or _announced_url()).strip()
    address = _parse(url, ca_file or _variable("CLOCHE_CA_FILE"))
    if not address.is_local and _is_announced(address.url):
        address = replace(address, is_local=True)

    if isinstance(token, EllipsisType):
        token = os.environ.get("CLOCHE_TOKEN") or _local_token(address)
    elif not isinstance(token, str) or not token.strip():
        # The token that would be found in its place may have more rights than the one meant.
        raise InvalidArgumentError(
            "`token` must be text that is not empty; leave it out to use the admin token. "
            "A sandbox has a `token` only if it came from `create` or `fork`"
        )

    # The HTTP library would refuse it too, but would quote it.
    token = _as_meant(token)
    if not (token.isascii() and token.isprintable()):
        raise InvalidArgumentError("the token has a character that no token can have")
    return replace(address, token=token)


def _variable(name: str) -> str:
    return _as_meant(os.environ.get(name, ""))


def _as_meant(text: str) -> str:
    """Drops what editors put around a text: a byte order mark, spaces and line ends."""
    return text.removeprefix("\ufeff").strip()


def _parse(url: str, ca_file: str | os.PathLike[str] | None) -> Address:
    if url.startswith("unix:") and (path := url.removeprefix("unix:")):
        return Address(url, is_local=True, socket_path=path)

    parts = _HTTP_URL.fullmatch(url)
    if parts is None or int(parts[4] or 0) > _MAX_PORT:
        raise InvalidArgumentError(f"the node's URL {url!r} must be {_FORMS}")

    host = parts[2] or parts[3]
    if parts[1].lower() == "http":
        return Address(url, _is_loopback(host), host, int(parts[4] or 80))

    file = str(Path(ca_file).absolute()) if ca_file else None
    port = int(parts[4] or 443)
    return Address(url, _is_loopback(host), host, port, ca_file=file, tls=trusting(file))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_announced(url: str) -> bool:
    try:
        return url == _announced_url()
    except (InvalidArgumentError, RuntimeError):
        return False  # A node elsewhere needs neither a sound data folder nor a home.


def _local_token(address: Address) -> str:
    """The token in the data folder is for a node on this machine, and goes to no other."""
    if not address.is_local:
        raise UnauthenticatedError(f"set CLOCHE_TOKEN to the token of the node at {address.url}")
    return _read_data_file("token")


def _announced_url() -> str:
    try:
        endpoints = json.loads(_read_data_file("node.json") or "{}").get("endpoints", [])
        return next((one["url"] for one in endpoints if one["protocol"] == "http"), DEFAULT_URL)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{_data_folder() / 'node.json'} is damaged") from error


def _read_data_file(name: str) -> str:
    try:
        return _as_meant((_data_folder() / name).read_text("utf-8", "replace"))
    except OSError:
        return ""


def _data_folder() -> Path:
    if folder := _variable("CLOCHE_DATA_DIR"):
        return Path(folder)

    shared = Path(_variable("XDG_DATA_HOME"))
    return (shared if shared.is_absolute() else Path.home() / ".local/share") / "cloche"
