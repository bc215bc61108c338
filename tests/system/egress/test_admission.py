"""What may be asked for: well-formed rules, and by a sandbox's own token no more than it has."""

import pytest
from egress.asking import fetch
from egress.own_node import *  # noqa: F403
from harness.api import Api, Sandbox
from harness.egress import allowing, reaching, set_egress
from harness.machines import listed_ids

API, OTHER = "api.example.test", "other.example.test"
WIDE = {"host": "*.example.test", "ports": [80, 443], "methods": ["GET"], "paths": ["/v1/*"]}


@pytest.fixture(scope="module")
def node_options():
    secret = {"provider": "secrets-env", "key": "KEY", "hosts": [API]}
    return {"proxy": reaching(API, OTHER, secrets={"one": secret, "two": secret})}


@pytest.fixture(scope="module")
def box(node):
    return node.api.create()


def as_itself(box):
    return Sandbox(Api(box.api.url, box.record["token"]), box.record)


def rules_of(box):
    status = box.query("egress").ok()
    return status.get("allow", []), status.get("secrets", [])


BAD_RULES = [
    ({}, "host"),
    ({"host": 5}, "string"),
    ({"host": ""}, "not a host"),
    ({"host": "a b.test"}, "not a host"),
    ({"host": "a..test"}, "not a host"),
    ({"host": "a" * 64 + ".test"}, "not a host"),
    ({"host": "300.0.0.1"}, "not a host"),
    ({"host": "*."}, "not a host"),
    ({"host": "https://example.com"}, "no scheme"),
    ({"host": "example.com:443"}, "no scheme, port"),
    ({"host": "*example.com"}, "*.example.com"),
    ({"host": "a.*.example.com"}, "*.example.com"),
    ({"host": "*.127.0.0.1"}, "wildcard before an address"),
    ({"host": API, "ports": [0]}, "65535"),
    ({"host": API, "ports": [65536]}, "65535"),
    ({"host": API, "ports": ["443"]}, "whole number"),
    ({"host": API, "ports": 443}, "array"),
    ({"host": API, "port": [443]}, '"ports"'),
    ({"host": API, "methods": ["*"]}, "leave the list out"),
    ({"host": API, "paths": ["v1/*"]}, "like /v1/*"),
    ({"host": API, "paths": ["/v1?a=b"]}, "no query"),
    ({"host": API, "paths": ["/v1/../*"]}, '".."'),
]


@pytest.mark.parametrize(("rule", "words"), BAD_RULES, ids=[str(rule) for rule, _ in BAD_RULES])
def test_a_bad_rule_is_refused_with_its_cause_and_changes_nothing(node, box, rule, words):
    egress, before = allowing(OTHER, rule), (listed_ids(node.api), rules_of(box))
    creation = node.api.request("POST", "/v1/sandboxes", {"egress": egress})

    for reply in (creation, set_egress(box, egress)):
        assert words in reply.refused(400, "invalid_argument")
    assert (listed_ids(node.api), rules_of(box)) == before


def test_a_secret_must_be_one_that_the_operator_bound(box):
    message = set_egress(box, allowing(secrets=["absent"])).refused(400, "invalid_argument")
    assert 'no secret "absent"' in message


def test_there_may_be_256_rules_and_no_more(box):
    hosts = [f"{number}.example.test" for number in range(257)]
    assert len(set_egress(box, allowing(*hosts[1:])).ok()["allow"]) == 256
    assert "256" in set_egress(box, allowing(*hosts)).refused(413, "too_large")


@pytest.mark.parametrize(
    "change",
    [
        {"host": "*"},
        {"host": "*.test"},
        {"host": "example.test"},
        {"host": "badexample.test"},
        {"ports": []},
        {"ports": [443, 22]},
        {"methods": []},
        {"methods": ["POST"]},
        {"paths": []},
        {"paths": ["/v1*"]},
        {"paths": ["/*/v1/"]},
    ],
    ids=str,
)
def test_a_sandboxs_token_cannot_widen_a_rule(box, change):
    set_egress(box, allowing(WIDE)).ok()
    reply = set_egress(as_itself(box), allowing(WIDE | change))
    assert "only narrow" in reply.refused(403, "permission_denied")
    assert rules_of(box) == ([WIDE], [])


@pytest.mark.parametrize(
    "change",
    [{"host": API}, {"host": "*.a.example.test"}, {"ports": [443]}, {"paths": ["/v1/a/*"]}],
    ids=str,
)
def test_a_sandboxs_token_can_narrow_a_rule_but_not_undo_that(box, change):
    set_egress(box, allowing(WIDE)).ok()
    assert set_egress(as_itself(box), allowing(WIDE | change)).ok()["allow"] == [WIDE | change]
    set_egress(as_itself(box), allowing(WIDE)).refused(403, "permission_denied")


def test_a_sandboxs_token_can_drop_a_secret_but_not_take_one(create):
    box = as_itself(create(API, secrets=["one"]))
    set_egress(box, allowing(API, secrets=["one", "two"])).refused(403, "permission_denied")
    set_egress(box, allowing(API)).ok()
    set_egress(box, allowing(API, secrets=["one"])).refused(403, "permission_denied")


def test_what_a_sandbox_gave_up_only_the_operator_gives_back(create, plain):
    box = create(API)
    set_egress(as_itself(box), {}).ok()
    set_egress(as_itself(box), allowing(API)).refused(403, "permission_denied")
    assert fetch(box, plain.url(API)).denied()

    set_egress(box, allowing(API)).ok()
    assert fetch(box, plain.url(API)).status == 200


def test_a_sandboxs_token_neither_reads_nor_sets_anothers_egress(create):
    ours, theirs = create(API), create(OTHER)
    intruder = Sandbox(as_itself(ours).api, theirs.record)
    expected = intruder.api.request("GET", theirs.path).status

    assert expected in (403, 404)
    assert (intruder.query("egress").status, set_egress(intruder, {}).status) == (expected,) * 2
    assert [rule["host"] for rule in rules_of(theirs)[0]] == [OTHER]
