"""How a third party's policy combines with the allowlist. See third_party.c for its script."""

import pytest
from egress.asking import asked_of, audited, fetch, fetch_later, third_party
from egress.own_node import *  # noqa: F403
from harness.egress import allowing, reaching, set_egress
from harness.waiting import PATIENCE, eventually

WORDS = ("api", "grant", "veto", "inspect", "crash", "babble", "stall", "freeze")
HOSTS = {word: f"{word}.example.test" for word in WORDS}
API = HOSTS["api"]


@pytest.fixture(scope="module")
def warden(folder):
    return {"warden": third_party(folder, "warden", "egress-policy/1")}


@pytest.fixture(scope="module")
def node_options(authority, warden):
    policies = {"warden": {"timeout_seconds": 0.3}}
    proxy = reaching(*HOSTS.values(), authority=authority, policies=policies)
    return {"proxy": proxy, "plugins": warden}


def test_when_it_abstains_the_allowlist_decides(create, secure):
    assert fetch(create(API), secure.url(API)).status == 200
    assert "no rule" in fetch(create(), secure.url(API)).denied()


def test_it_can_grant_what_the_allowlist_does_not_list(node, create, secure):
    box = create()
    assert fetch(box, secure.url(HOSTS["grant"])).status == 200
    assert audited(node, box)[0]["rule"] == "warden: why not"


def test_its_deny_beats_an_allow_and_its_reason_forges_no_header(create, plain):
    refusal = fetch(create("*"), plain.url(HOSTS["veto"], "/veto")).denied()
    assert '"warden" denies it: after hours' in refusal
    assert "\nForged" not in refusal
    assert "--allow-host" not in refusal
    assert plain.connections == []


def test_it_is_told_the_sandbox_and_the_normalised_request(node, create, plain):
    box = create(API, labels={"team": "red"})
    fetch(box, plain.url(f"{API.upper()}.", "/%61?token=private"), "-X", "POST")

    question = asked_of(node, "warden")[-1]
    sandbox = question.pop("sandbox")
    assert question == {"host": API, "port": plain.port, "method": "POST", "path": "/a"}
    assert (sandbox["id"], sandbox["labels"]) == (box.id, {"team": "red"})
    assert [rule["host"] for rule in sandbox["egress"]["allow"]] == [API]


def test_it_sees_requests_within_tls_only_if_it_asks_to(create, secure):
    box = create("*")
    assert fetch(box, secure.url(API, "/veto")).status == 200
    assert fetch(box, secure.url(HOSTS["inspect"], "/fine")).status == 200
    assert "after hours" in fetch(box, secure.url(HOSTS["inspect"], "/veto")).denied()
    assert [request.target for request in secure.requests] == ["/veto", "/fine"]


@pytest.mark.parametrize(
    ("fault", "logged"),
    [("crash", "the fuse blew"), ("babble", "verdict"), ("stall", "did not answer in time")],
)
def test_one_that_fails_denies_and_only_the_log_says_why(node, create, secure, fault, logged):
    box, earlier = create("*"), len(node.log())
    refusal = fetch(box, secure.url(HOSTS[fault])).denied()

    assert ('"warden"' in refusal, logged in refusal) == (True, False)
    assert logged in node.log()[earlier:]
    assert secure.connections == []
    assert fetch(box, secure.url(API)).status == 200


def test_one_that_ignores_a_cancel_denies_in_time_and_the_node_stops(start_node, warden, secure):
    proxy = reaching(HOSTS["freeze"], policies={"warden": {"timeout_seconds": 0.1}})
    node = start_node(proxy, plugins=warden)
    with node.api.create(egress=allowing("*")) as box:
        assert "late" in fetch(box, secure.url(HOSTS["freeze"])).denied()
    assert secure.connections == []
    assert stop_promptly(node) == 0


@pytest.mark.parametrize("fault", ["stall", "freeze"])
def test_waiting_for_one_holds_up_nothing_else(start_node, warden, plain, fault):
    proxy = reaching(API, policies={"warden": {"timeout_seconds": PATIENCE}})
    node = start_node(proxy, plugins=warden)
    box, doomed = (node.api.create(egress=allowing(API)) for _ in range(2))
    for waiting in (box, doomed):
        fetch_later(waiting, plain.url(API, f"/{fault}"))
    eventually(lambda: len(asked_of(node, "warden")) == 2)

    assert fetch(box, plain.url(API)).status == 200
    set_egress(box, allowing("*")).ok()
    node.api.request("DELETE", doomed.path).ok(204)
    assert audited(node, doomed)[0]["verdict"] == "deny"

    assert stop_promptly(node) == 0
    assert [request.target for request in plain.requests] == ["/"]


def stop_promptly(node):
    node.process.terminate()
    try:
        return node.process.wait(PATIENCE / 30)
    finally:
        node.process.kill()
        node.process.wait()


@pytest.mark.parametrize("absence", ["skipped", "missing", "disabled"])
def test_one_that_is_not_running_denies_everything(start_node, home, warden, plain, absence):
    named, plugins = {"warden": {}}, {}
    if absence == "skipped":
        named, plugins = {}, {"warden": third_party(home, "warden", "egress-policy/1", SKIPPED=1)}
    elif absence == "disabled":
        plugins = {"warden": warden["warden"] | {"enabled": False}}

    node = start_node(reaching(API, policies=named), plugins=plugins)
    assert '"warden" is not running' in node.log()
    assert '"warden"' in fetch(node.api.create(egress=allowing("*")), plain.url(API)).denied()
    assert plain.connections == []


def test_without_any_policy_nothing_is_allowed(start_node, plain):
    node = start_node(reaching(API), plugins={"allowlist": {"enabled": False}})
    assert fetch(node.api.create(egress=allowing("*")), plain.url(API)).denied()
    assert plain.connections == []
