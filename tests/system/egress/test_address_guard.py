"""The guard, end to end. Its only target is a port of loopback that the test listens on."""

import pytest
from egress.asking import audited, fetch, knock
from egress.own_node import *  # noqa: F403
from harness.egress import reaching
from harness.origins import Origin

API, TRUSTED = "api.example.test", "trusted.example.test"
SPELLINGS = [API, "127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "[::ffff:7f00:1]"]


@pytest.fixture(scope="module")
def excepted():
    with Origin() as origin:
        yield origin


@pytest.fixture(scope="module")
def node_options(authority, excepted):
    exceptions = [f"127.0.0.1:{excepted.port}", TRUSTED]
    return {"proxy": reaching(API, TRUSTED, authority=authority, allow_private=exceptions)}


@pytest.mark.parametrize("rules", [["*"], [API, "127.0.0.1"]], ids=["star", "by name"])
def test_no_rule_opens_loopback(create, plain, excepted, rules):
    box = create(*rules)
    assert knock(box, plain.port, SPELLINGS) == {host: [403] * 3 for host in SPELLINGS}
    assert fetch(box, plain.url(API), "--noproxy", "*").denied()
    assert plain.connections == []

    assert knock(box, excepted.port, SPELLINGS) == {host: [200] * 3 for host in SPELLINGS}


def test_the_refusal_names_the_setting_and_keeps_the_address_to_itself(node, create, plain):
    box = create("*")
    refusal = fetch(box, plain.url(API)).denied()
    assert "allow_private" in refusal
    assert "127.0.0.1" not in refusal
    assert "--allow-host" not in refusal

    (line,) = audited(node, box)
    assert (line["verdict"], "loopback" in line["rule"]) == ("deny", True)


def test_an_intercepted_request_is_guarded_too(create, secure):
    box = create({"host": API, "methods": ["GET"]})
    assert "allow_private" in fetch(box, secure.url(API)).denied()
    assert secure.connections == []


def test_an_exception_for_a_name_is_not_one_for_its_address(create, plain):
    statuses = knock(create("*"), plain.port, [TRUSTED, "127.0.0.1", API])
    assert statuses == {TRUSTED: [200] * 3, "127.0.0.1": [403] * 3, API: [403] * 3}


def test_an_exception_allows_nothing_that_no_rule_does(create, plain):
    assert "no rule" in fetch(create(API), plain.url(TRUSTED)).denied()
    assert plain.connections == []
