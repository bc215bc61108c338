"""The operator's ceiling binds rules, secrets and policies."""

import pytest
from egress.asking import fetch, third_party
from egress.own_node import *  # noqa: F403
from harness.egress import allowing, reaching, set_egress

OPEN, READ, PORT = "open.example.test", "read.example.test", "port.example.test"
OUTSIDE, GRANTED = "outside.example.test", "grant.example.test"
CEILING = [
    {"host": OPEN.upper()},
    {"host": READ, "methods": ["GET"], "paths": ["/v1/*"]},
    {"host": PORT, "ports": [443]},
]


@pytest.fixture(scope="module")
def node_options(authority, folder):
    secrets = {"far": {"provider": "secrets-env", "key": "KEY", "hosts": [OUTSIDE]}}
    names = (OPEN, READ, PORT, OUTSIDE, GRANTED)
    return {
        "proxy": reaching(*names, authority=authority, ceiling={"allow": CEILING}, secrets=secrets),
        "plugins": {"warden": third_party(folder, "warden", "egress-policy/1")},
    }


@pytest.mark.parametrize(
    "egress",
    [allowing(OPEN, OUTSIDE), allowing({"host": PORT, "ports": [22]}), allowing(secrets=["far"])],
    ids=["host", "port", "secret"],
)
def test_asking_for_what_is_wholly_outside_is_refused(node, create, egress):
    creation = node.api.request("POST", "/v1/sandboxes", {"egress": egress})
    for reply in (creation, set_egress(create(), egress)):
        assert "ceiling" in reply.refused(403, "permission_denied")


def test_a_star_gets_the_ceiling_and_no_more(create, secure):
    box = create("*")
    for host in (OUTSIDE, PORT):
        refusal = fetch(box, secure.url(host)).denied()
        assert ("ceiling" in refusal, "--allow-host" in refusal) == (True, False)
    assert secure.connections == []
    assert fetch(box, secure.url(OPEN)).status == 200


def test_its_methods_and_paths_bind_a_rule_that_has_none(create, secure):
    box = create(READ)
    assert "ceiling" in fetch(box, secure.url(READ, "/v1/a"), "-X", "POST").denied()
    assert "ceiling" in fetch(box, secure.url(READ, "/admin")).denied()
    assert secure.requests == []
    assert fetch(box, secure.url(READ, "/v1/a")).status == 200


def test_it_allows_nothing_by_itself(create, secure):
    assert "no rule" in fetch(create(READ), secure.url(OPEN)).denied()


def test_a_policy_cannot_grant_more(create, secure):
    assert "ceiling" in fetch(create(), secure.url(GRANTED)).denied()
    assert secure.connections == []


def test_an_empty_ceiling_shuts_everything(start_node):
    node = start_node(reaching(OPEN, ceiling={"allow": []}))
    reply = node.api.request("POST", "/v1/sandboxes", {"egress": allowing("*")})
    assert "ceiling" in reply.refused(403, "permission_denied")
