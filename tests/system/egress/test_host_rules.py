"""Which hosts a rule stands for, however they are spelt."""

import pytest
from egress.asking import fetch, knock
from egress.own_node import *  # noqa: F403
from harness.egress import BACKENDS, reaching

BOOKS = "xn--bcher-kva.test"
UNDER = ["a.example.com", "a.b.example.com"]
BESIDE = ["example.com", "badexample.com", "example.com.bad.test", "a.example.com.bad.test"]
LOOPBACK = ["127.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1", "127.1", "127.0.0.1."]
MAPPED = ["[::ffff:127.0.0.1]", "[::FFFF:7f00:1]", "[0:0:0:0:0:ffff:7f00:0001]"]

ALLOWED, DENIED = [200] * 3, [403] * 3

on_each_backend = pytest.mark.parametrize("backend", BACKENDS)


@pytest.fixture(scope="module")
def node_options():
    return {"proxy": reaching(BOOKS, *UNDER, *BESIDE)}


@on_each_backend
def test_a_wildcard_takes_only_names_under_its_domain(create, plain, backend):
    box = create("*.example.com", backend=backend)
    assert knock(box, plain.port, BESIDE) == dict.fromkeys(BESIDE, DENIED)
    assert fetch(box, plain.url("badexample.com"), "--noproxy", "*").denied()
    assert plain.connections == []
    assert knock(box, plain.port, UNDER) == dict.fromkeys(UNDER, ALLOWED)


@on_each_backend
def test_a_host_is_normalised_before_any_rule_is_tried(create, plain, backend):
    spellings = {
        "example.com": ["Example.COM.", "example.com.", "EXAMPLE.com"],
        BOOKS: [BOOKS.upper(), f"{BOOKS}."],
        "127.0.0.1": LOOPBACK + MAPPED,
    }
    box = create(*spellings, backend=backend)
    hosts = [host for forms in spellings.values() for host in forms]
    assert knock(box, plain.port, hosts) == dict.fromkeys(hosts, ALLOWED)

    expected = [f"{host}:{plain.port}" for host, forms in spellings.items() for _ in forms * 3]
    assert [request.headers["Host"] for request in plain.requests] == expected
    assert knock(box, plain.port, ["Bücher.test"], ["socks"]) == {"Bücher.test": [200]}


def test_a_name_takes_no_other_name_and_not_its_own_address(create, plain):
    others = [*UNDER, *BESIDE[1:], *LOOPBACK, *MAPPED]
    box = create("example.com")
    assert knock(box, plain.port, others) == dict.fromkeys(others, DENIED)
    assert plain.connections == []

    denied = {denial["host"]: denial["count"] for denial in box.query("egress").ok()["denied"]}
    assert denied["127.0.0.1"] == 3 * len(LOOPBACK + MAPPED)


def test_without_rules_all_is_denied_with_the_remedy(node, plain):
    with node.api.create() as box:
        refusal = fetch(box, plain.url("example.com")).denied()
    assert "--allow-host example.com" in refusal
    assert plain.connections == []


def test_a_star_takes_names_and_addresses(create, plain):
    hosts = ["example.com", BOOKS, "127.0.0.1"]
    assert knock(create("*"), plain.port, hosts) == dict.fromkeys(hosts, ALLOWED)


def test_what_is_no_host_is_refused_before_any_rule_is_tried(create, plain):
    hosts = [f"bad.test{mark}.example.com" for mark in ("\0", "%00", "\\", " ", ".", "*")]
    for host, statuses in knock(create("a.example.com"), plain.port, hosts).items():
        assert statuses == [400, 400, 502], host
    assert plain.connections == []


def test_a_user_name_in_the_url_is_not_the_host(create, plain):
    host = "example.com@badexample.com"
    assert knock(create("example.com"), plain.port, [host], ["http"]) == {host: [403]}
    assert plain.connections == []


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("Example.COM.", "example.com"),
        ("Bücher.test", BOOKS),
        ("2130706433", "127.0.0.1"),
        ("[::ffff:127.0.0.1]", "127.0.0.1"),
    ],
)
def test_a_rules_host_is_normalised_too(create, plain, written, normal):
    box = create(written)
    assert [rule["host"] for rule in box.record["egress"]["allow"]] == [normal]
    assert fetch(box, plain.url(normal)).status == 200
