"""Nodes that serve E2B's API, and the ways to them. Every one of those ends on loopback."""

import json
import secrets
import selectors
from urllib.parse import urlsplit

from harness.api import Api
from harness.egress import reaching
from harness.machines import plain_config
from harness.node import Node
from harness.origins import Listener
from harness.upgrades import dial

# No name under it is ever looked up: a test only names it in Host, or gives it to a Tunnel.
DOMAIN = "sandboxes.localhost"

OPEN = "open.example.test"
OTHER = "other.example.test"
OUTSIDE = "outside.test"  # Of the operator's ceiling.

TENANTS = {
    "alice": {},
    "bob": {},
    "carol": {"max_sandboxes": 1, "egress_ceiling": {"allow": [{"host": OPEN}]}},
}

# The image `python` takes minutes to build, so only a thorough run has it.
TEMPLATES = {"code-interpreter-v1": {}, "vm": {"backend": "microvm"}, "small": {"memory_mb": 128}}


def sdk_env(url, key):
    """With any of the first three unset, an SDK could dial E2B's own hosts."""
    return {
        "E2B_API_URL": url,
        "E2B_SANDBOX_URL": url,
        "E2B_DOMAIN": DOMAIN,
        "E2B_API_KEY": key,
        "no_proxy": "*",
        "NO_PROXY": "*",
    }


class E2bNode(Node):
    """The keywords are settings of the plugin. It keeps its port over a restart."""

    def __init__(self, site, home, **settings):
        e2b = {"enabled": True, "listen": "127.0.0.1:0", "domain": DOMAIN, "templates": TEMPLATES}
        ceiling = {"allow": [{"host": "*.example.test"}]}
        proxy = reaching(OPEN, OTHER, OUTSIDE, ceiling=ceiling, upstream_proxy="", no_proxy="")

        config = plain_config({"max_memory_mb": 65536}, e2b=e2b | settings)
        config["plugins"]["egress-proxy"] = proxy
        config["tenants"] = [
            {"name": name, "token_env": name.upper(), **quotas} for name, quotas in TENANTS.items()
        ]

        self.tokens = {name: secrets.token_hex(16) for name in TENANTS}
        super().__init__(site, home, config, {k.upper(): v for k, v in self.tokens.items()})

    def __enter__(self):
        super().__enter__()
        try:
            self.prepare()
        except BaseException:
            self.__exit__()
            raise
        return self

    def prepare(self, **spec):
        """The first sandbox of a kind fills the cache, which can outlast an SDK's timeout."""
        self.api.create(**spec).remove()

    def start(self):
        super().start()
        endpoints = json.loads((self.data_dir / "node.json").read_text())["endpoints"]
        urls = {endpoint["protocol"]: endpoint["url"] for endpoint in endpoints}

        self.api = Api(urls["http"], self.api.token)
        self.url = urls["e2b"]
        self.port = urlsplit(self.url).port
        self.config["plugins"]["e2b"]["listen"] = f"127.0.0.1:{self.port}"

    def key(self, tenant="alice"):
        return f"e2b_{self.tokens[tenant]}"

    def native(self, tenant="alice"):
        return Api(self.api.url, self.tokens[tenant])

    def sdk_env(self):
        return sdk_env(self.url, self.key())

    def request(self, method, path, body=None, headers=None):
        """To E2B's API, with no SDK and only these headers."""
        return Api(self.url, None).request(method, path, body, headers)


class Tunnel(Listener):
    """An HTTP proxy that leads every name to one port, as a wildcard in DNS would.

    `targets` has each HOST:PORT that was asked for.
    """

    def __init__(self, node_port):
        super().__init__(self.relay)
        self.node_port = node_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.targets = set()

    def relay(self, client):
        with client.makefile("rb") as head:
            self.targets.add(head.readline().split()[1].decode())
            while head.readline().strip():
                pass

        with dial(self.node_port) as node, selectors.DefaultSelector() as ends:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            ends.register(client, selectors.EVENT_READ, node)
            ends.register(node, selectors.EVENT_READ, client)
            while True:
                for source, _ in ends.select():
                    if not (piece := source.fileobj.recv(65536)):
                        return
                    source.data.sendall(piece)
