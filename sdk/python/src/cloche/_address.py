"""Finds the node that a client should talk to."""

import ipaddress
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from .errors import InvalidArgumentError, UnauthenticatedError

DEFAULT_URL = "http://127.0.0.1:7070"

_HTTP_URL = re.compile(r"http://(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::(\d+))?/?", re.ASCII | re.I)
_MAX_PORT = 65535


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)
    host: str = "localhost"
    port: int = 80
    socket_path: str | None = None

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}"

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def discover(url: str | None, token: str | None) -> Address:
    """What is not given comes from the environment, and else from the node's data folder."""
    url = (url or os.environ.get("CLOCHE_URL") or _announced_url()).strip()
    token = (token or os.environ.get("CLOCHE_TOKEN") or _local_token(url)).strip()

    # The HTTP library would refuse it too, but would quote it.
    if not (token.isascii() and token.isprintable()):
        raise InvalidArgumentError("the token has a character that no token can have")
    return _parse(url, token)


def _parse(url: str, token: str) -> Address:
    if url.startswith("unix:") and (path := url.removeprefix("unix:")):
        return Address(url, token, socket_path=path)

    parts = _HTTP_URL.fullmatch(url)
    if parts is None or (port := int(parts[3] or 80)) > _MAX_PORT:
        raise InvalidArgumentError(f"the node's URL {url!r} must be http://HOST:PORT or unix:PATH")
    return Address(url, token, parts[1] or parts[2], port)


def _local_token(url: str) -> str:
    """The token in the data folder is for a node on this machine, and goes to no other."""
    if not _parse(url, "").is_local and url != _announced_url():
        raise UnauthenticatedError(f"set CLOCHE_TOKEN to the token of the node at {url}")
    return _read_data_file("token")


def _announced_url() -> str:
    try:
        endpoints = json.loads(_read_data_file("node.json") or "{}").get("endpoints", [])
        return next((one["url"] for one in endpoints if one["protocol"] == "http"), DEFAULT_URL)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{_data_folder() / 'node.json'} is damaged") from error


def _read_data_file(name: str) -> str:
    try:
        return (_data_folder() / name).read_text()
    except OSError:
        return ""


def _data_folder() -> Path:
    if folder := os.environ.get("CLOCHE_DATA_DIR"):
        return Path(folder)

    shared = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (shared if shared.is_absolute() else Path.home() / ".local/share") / "cloche"
