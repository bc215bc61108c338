"""One node, whose secret `kept` comes from a stand-in for Vault and goes to `origin`."""

import json

import pytest
from harness.egress import egress_node, reaching
from harness.origins import Origin

HOST = "api.example.test"


def echo_token(exchange):
    secret = {"token": ascii(exchange.headers["X-Vault-Token"])}
    exchange.answer(200, json.dumps({"data": {"data": secret}}).encode())


@pytest.fixture(scope="session")
def origin():
    """As Vault, it answers with the token that it was shown."""
    with Origin() as running:
        running.routes["/v1/*"] = echo_token
        running.address = running.url(HOST)
        yield running


@pytest.fixture(scope="session")
def node(site, scratch, origin):
    secret = {"provider": "secrets-vault", "key": "kept", "allow_plaintext": True}
    proxy = reaching(HOST, secrets={"kept": secret | {"hosts": [HOST], "ports": [origin.port]}})
    vault = {"address": origin.url("127.0.0.1", ""), "token_file": "vault", "cache_seconds": 0}
    plugins = {"microvm": {"accelerator": "tcg"}, "python": {"warm": 0}, "secrets-vault": vault}
    with egress_node(site, scratch / "saved-forms", proxy, plugins=plugins) as running:
        yield running


@pytest.fixture(scope="session")
def box(node):
    return node.api.create(egress={"secrets": ["kept"]})
