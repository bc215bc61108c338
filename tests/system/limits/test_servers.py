"""Limits on what Vault and S3 answer. No real one answers so, and a mock stands in for each."""

import itertools
import json

import pytest
from egress.asking import fetch
from harness import oci
from harness.egress import allowing, egress_node, reaching
from harness.origins import Origin
from images.support import lone_node, new_image
from limits.support import HOST, MIB, with_s3


@pytest.fixture(scope="module")
def server():
    with Origin() as running:
        yield running


@pytest.fixture(scope="module")
def node(site, scratch, server):
    """Its secret `token` comes from `server`, and is sent to it too."""
    secret = {"provider": "secrets-vault", "key": "token", "allow_plaintext": True}
    proxy = reaching(HOST, secrets={"token": secret | {"hosts": [HOST], "ports": [server.port]}})
    plugins = {"secrets-vault": {"address": server.url("127.0.0.1", ""), "cache_seconds": 0}}
    home, env = scratch / "limits-vault", {"VAULT_TOKEN": "any"}
    with egress_node(site, home, proxy, env=env, plugins=plugins) as running:
        yield running


def as_vault(server, values, size=0):
    def answer(exchange):
        body = json.dumps({"data": {"data": {"value": next(values)}}})
        exchange.answer(200, body.ljust(size).encode())

    server.routes["/v1/*"] = answer


def as_s3(server, size):
    """It has nothing, and takes everything."""

    def answer(exchange):
        exchange.read_body()
        if exchange.command == "PUT":
            exchange.answer(200, b" " * size)
        else:
            exchange.answer(404, b"")

    server.routes["/bucket*"] = answer


def test_vaults_answer(node, server):
    with node.api.create(egress=allowing(secrets=["token"])) as box:
        for size, status in [(MIB, 200), (MIB + 1, 403)]:
            as_vault(server, itertools.repeat("private"), size)
            assert fetch(box, server.url(HOST)).status == status
    assert f"over {MIB} bytes" in node.log()


def test_forms_to_redact(node, server):
    """Each request has a new value, with one form, and each reply tells the first."""
    as_vault(server, (f"private{number:03}" for number in itertools.count()))
    server.routes["/tell"] = lambda exchange: exchange.answer(200, b"private000\n")

    with node.api.create(egress=allowing(secrets=["token"])) as box:
        told = box.output(["curl", "-sS", server.url(HOST, "/tell?[1-257]")])
    assert told.split() == ["**********"] * 256 + ["private000"]


def test_s3s_answer(site, scratch, server):
    node = with_s3(lone_node(site, scratch / "limits-s3"), server)

    as_s3(server, 8 * MIB)
    with node:
        oci.load(node.api, "tiny", new_image())
        box = node.api.create(image="tiny")
        box.checkpoint()
        as_s3(server, 8 * MIB + 1)
        assert "PUT" in box.post("checkpoints").refused(503, "no_capacity")
