"""A setting that is wrong stops the start, and is named."""

import pytest
from harness.egress import allowing
from harness.machines import plain_config, refusal_to_serve, write_config

SECRET = {"provider": "secrets-env", "key": "KEY", "hosts": ["api.example.test"]}


@pytest.fixture
def refusal(site, home):
    def find(settings, plugin="egress-proxy"):
        plugins = {"egress-proxy": {"upstream_proxy": ""}}
        plugins[plugin] = plugins.get(plugin, {}) | settings
        message = refusal_to_serve(site, home, write_config(home, plain_config(**plugins)))
        assert plugin in message
        return message

    return find


def shown(value):
    return str(value) if isinstance(value, dict) else ""


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"hosts": []}, "hosts"),
        ({"hosts": ["*"]}, "send it to anyone"),
        ({"hosts": ["https://api.example.test"]}, "no scheme"),
        ({"ports": []}, "ports"),
        ({"ports": [0]}, "65535"),
        ({"paths": ["v1"]}, "like /v1/*"),
        ({"path": ["/v1"]}, 'did you mean "paths"'),
        ({"header": "Host"}, "cannot be its header"),
        ({"header": "X: y"}, "cannot be its header"),
        ({"format": "Bearer"}, "{} for the value"),
        ({"format": "{}\r\nForged: yes"}, "one line"),
        ({"format": "{}", "basic_user": "git"}, "basic_user"),
        ({"placeholder_env": "A=B"}, '"A=B"'),
    ],
    ids=shown,
)
def test_a_bad_secret(refusal, change, words):
    message = refusal({"secrets": {"mine": SECRET | change}})
    assert "mine" in message
    assert words in message


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ceiling": {}}, "allow"),
        ({"ceiling": {"allow": [{"host": "a*.test"}]}}, '"a*.test"'),
        ({"allow_private": ["127.0.0.1/33"]}, "127.0.0.1/33"),
        ({"allow_private": ["127.0.0.1:0"]}, "127.0.0.1:0"),
        ({"hosts": {"a.test": ["b.test"]}}, "no address"),
        ({"extra_ca": "absent.pem"}, "absent.pem"),
        ({"extra_ca": "config.json"}, "config.json"),
        ({"audit_log": "config.json/audit"}, "config.json"),
        ({"max_connections": 0}, "max_connections"),
    ],
    ids=shown,
)
def test_a_bad_setting(refusal, settings, words):
    assert words in refusal(settings)


def test_a_bad_upstream_proxy_is_not_quoted_with_its_password(refusal):
    message = refusal({"upstream_proxy": "socks5://user:hunter2@proxy.test:1080"})
    assert "upstream_proxy must be http://" in message
    assert "hunter2" not in message


def test_vault_is_not_asked_over_plain_http_beyond_loopback(refusal):
    assert "allow_plaintext" in refusal({"address": "http://vault.test:8200"}, "secrets-vault")


@pytest.mark.parametrize(
    "env",
    [{"VAULT_ADDR": "vault.test"}, {"VAULT_ADDR": "https://vault.test", "VAULT_CACERT": "absent"}],
    ids=str,
)
def test_variables_that_were_meant_for_vaults_own_client_do_not_stop_a_node(start_node, env):
    plugins = start_node({}, env=env).api.info()["plugins"]
    assert {plugin["name"]: plugin["state"] for plugin in plugins}["egress-proxy"] == "running"


def test_without_the_proxy_a_sandbox_runs_but_cannot_ask_for_egress(start_node):
    node = start_node({"enabled": False})
    assert "proxy" not in node.api.create().output(["env"]).lower()

    reply = node.api.request("POST", "/v1/sandboxes", {"egress": allowing("example.test")})
    assert "egress" in reply.refused(422, "unsupported")
