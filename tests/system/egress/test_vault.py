"""secrets-vault, against a real Vault's KV engine of version 2."""

import pytest
from egress.asking import fetch
from egress.vault import install_vault, running_vault
from harness.egress import allowing, reaching
from harness.origins import Origin
from harness.waiting import eventually

API = "api.example.test"


@pytest.fixture(scope="module")
def vault(site, scratch):
    with running_vault(install_vault(site.cache), site.own(scratch / "vault")) as running:
        yield running


@pytest.fixture(scope="module")
def origin(authority):
    with Origin(authority.issue(API)) as running:
        yield running


class User:
    """A sandbox with the secret at `key`."""

    def __init__(self, node, key, origin):
        self.node = node
        self.box = node.api.create(egress=allowing(secrets=[key]))
        self.origin = origin

    def value(self):
        answer = fetch(self.box, self.origin.url(API))
        assert answer.status == 200, answer
        return self.origin.requests[-1].headers["Authorization"].removeprefix("Bearer ")

    def cause_of_denial(self):
        requests, earlier = len(self.origin.requests), len(self.node.log())
        assert "is not available" in fetch(self.box, self.origin.url(API)).denied()
        assert len(self.origin.requests) == requests
        return self.node.log()[earlier:]


@pytest.fixture
def users(start_node, authority, vault, origin):
    """One for each key. The node finds Vault by the usual variables, and caches nothing."""

    def start(*keys, env=None, **settings):
        usual = {"provider": "secrets-vault", "hosts": [API], "ports": [origin.port]}
        variables = {
            "VAULT_ADDR": vault.address,
            "VAULT_TOKEN": vault.token,
            "VAULT_CACERT": vault.authority,
        }
        node = start_node(
            reaching(API, authority=authority, secrets={key: usual | {"key": key} for key in keys}),
            env=variables | (env or {}),
            plugins={"secrets-vault": {"cache_seconds": 0, **settings}},
        )
        return [User(node, key, origin) for key in keys]

    return start


def test_a_key_names_a_field_unless_there_is_only_one(vault, users):
    vault.put("team/a b", only='quo"ted')
    vault.put("pair", first="private-1", second="private-2", number=3)
    single, second, *wrong = users("team/a b", "pair#second", "pair", "pair#third", "pair#number")

    assert (single.value(), second.value()) == ('quo"ted', "private-2")
    for user, words in zip(wrong, ("#FIELD", '"third"', '"number"'), strict=True):
        assert words in user.cause_of_denial()
    assert "private-" not in single.node.log()


def test_a_new_version_is_used_and_a_deleted_one_is_not(vault, users):
    (user,) = users("rotated")
    assert "404" in user.cause_of_denial()
    for value in ("first", "second"):
        vault.put("rotated", token=value)
        assert user.value() == value

    vault.call("DELETE", "secret/data/rotated")
    assert "404" in user.cause_of_denial()


@pytest.mark.parametrize("seconds", [0.3, 3600])
def test_a_value_is_kept_for_cache_seconds(vault, users, seconds):
    vault.put("cached", token="first")
    (user,) = users("cached", cache_seconds=seconds)
    assert user.value() == "first"

    vault.put("cached", token="second")
    if seconds < 1:
        eventually(lambda: user.value() == "second")
    else:
        assert user.value() == "first"


def test_the_token_in_a_file_is_rotated_too(vault, users, home):
    vault.put("guarded", token="value")
    old, new = vault.token_for("guarded"), vault.token_for("guarded")
    (home / "token").write_text(f"{old}\n")
    (user,) = users(
        "guarded",
        env=dict.fromkeys(("VAULT_ADDR", "VAULT_CACERT")),
        address=f"{vault.address}/",
        ca_file=str(vault.authority),
        token_file=str(home / "token"),
    )
    assert user.value() == "value"

    vault.call("POST", "auth/token/revoke", token=old)
    assert "403" in user.cause_of_denial()
    (home / "token").write_text(f"{new}\r\n")
    assert user.value() == "value"
    assert old not in user.node.log()


@pytest.mark.parametrize(
    ("unset", "words"),
    [("VAULT_CACERT", "certificate"), ("VAULT_TOKEN", "set VAULT_TOKEN"), ("VAULT_ADDR", "vault")],
)
def test_without_trust_a_token_or_an_address_the_request_is_denied(vault, users, unset, words):
    vault.put("kept", token="value")
    (user,) = users("kept", env={unset: None})
    assert words in user.cause_of_denial()
