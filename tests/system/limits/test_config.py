"""Limits of the config file."""

import json
import re

import pytest
from harness.api import Api
from harness.machines import plain_config, refusal_to_serve, write_config
from harness.node import Node
from harness.origins import Authority, Listener
from harness.site import REPO
from limits.support import KIB, each

FOLDERS = {
    "cluster-etcd": "cluster/etcd",
    "collector": "cache/collector",
    "container": "backends/container",
    "egress-proxy": "egress/proxy",
    "http": "transports/http",
    "images": "images/local",
    "journal": "observers/journal",
    "microvm": "backends/microvm",
    "pool": "backends/pool",
    "python": "tools/python",
    "secrets-vault": "secrets/vault",
    "store-s3": "stores/s3",
}


def maxima_in(properties):
    return {key: one["maximum"] for key, one in properties.items() if "maximum" in one}


def schema(path):
    return json.loads((REPO / path).read_text())


MAXIMA = {
    plugin: maxima_in(schema(f"plugins/{folder}/config.schema.json")["properties"])
    for plugin, folder in FOLDERS.items()
}
DEFAULTS = maxima_in(schema("api/interfaces/sandboxes.json")["$defs"]["Defaults"]["properties"])


@pytest.fixture
def report(site, home):
    """All that it says of a config."""

    def run(config, **env):
        done = site.run(["plugins", "--config", write_config(home, config)], home, env)
        return (done.stdout + done.stderr).decode()

    return run


def check_maxima(report_of, maxima):
    assert maxima
    at_the_limits = report_of(maxima)
    for key, most in maxima.items():
        assert f'.{key}"' not in at_the_limits
        assert re.search(rf'\.{key}".* {most}\b', report_of({key: most + 1}))


@pytest.mark.parametrize("plugin", MAXIMA)
def test_a_plugins_numbers(report, plugin):
    def report_of(settings):
        return report(plain_config(**{plugin: {"enabled": True, **settings}}), VAULT_ADDR=None)

    check_maxima(report_of, MAXIMA[plugin])


def test_the_defaults(report):
    check_maxima(lambda defaults: report(plain_config() | {"defaults": defaults}), DEFAULTS)


def test_nesting(report):
    def nested(depth):
        return {"tenants": json.loads("[" * (depth - 1) + "]" * (depth - 1))}

    assert "must be an object" in report(nested(32))
    assert "deeper than 32" in report(nested(33))


def test_a_tenants_name(site, home):
    def config_with(size):
        return plain_config() | {"tenants": [{"name": "x" * size, "token_file": "token"}]}

    (home / "token").write_text("value")
    with Node(site, home, config_with(64)) as node:
        assert Api(node.api.url, "value").all("sandboxes") == []
    assert "up to 64" in refusal_to_serve(site, home, write_config(home, config_with(65)))


# The secret and the name that work, those that do not, and the complaint.
MEMBERS = {
    "secret": (("s" * 32, "a"), ("s" * 31, "a"), "at least 32"),
    "name": (("s" * 32, "a" * 64), ("s" * 32, "a" * 65), "up to 64"),
}


@each(MEMBERS)
def test_a_member_of_a_cluster(site, home, row):
    """Its port is taken, so a node that accepts the settings stops there."""

    def report_of(secret, name):
        address = f"127.0.0.1:{taken.port}"
        member = {"endpoints": [f"http://{address}"], "listen": address, "secret_file": "secret"}
        settings = {"cluster-etcd": member | {"enabled": True, "name": name}}
        (home / "secret").write_text(secret)
        return refusal_to_serve(site, home, write_config(home, plain_config(**settings)))

    within, beyond, complaint = row
    with Listener(lambda _peer: None) as taken:
        assert "in use" in report_of(*within)
        assert complaint in report_of(*beyond)


def test_trusted_certificates(report, home):
    """The node's own authority counts too, and takes less than 1 KiB."""
    pem = Authority(home).pem.read_text()

    def report_of(size):
        (home / "roots.pem").write_text(pem * (size // len(pem)))
        return report(plain_config(), SSL_CERT_FILE=home / "roots.pem")

    assert "trusted certificates" not in report_of(899 * KIB)
    assert f"the limit is {900 * KIB}" in report_of(901 * KIB)
