"""--allow-host, --secret, and `cloche egress`."""

import pytest
from cli.support import Cli
from egress.asking import fetch
from egress.own_node import *  # noqa: F403
from harness.egress import reaching
from harness.origins import Origin

API, OPEN, SHUT = "api.example.test", "open.example.test", "shut.example.test"
KEY = {"KEY": "k3y"}


@pytest.fixture(scope="module")
def origin(certificate):
    with Origin(certificate) as running:
        yield running


@pytest.fixture(scope="module")
def node_options(authority, origin):
    secret = {"provider": "secrets-env", "key": "KEY", "hosts": [API], "ports": [origin.port]}
    settings = {"secrets": {"api": secret}, "allow_private": [f"127.0.0.1:{origin.port}"]}
    return {"proxy": reaching(API, OPEN, SHUT, authority=authority, **settings), "env": KEY}


@pytest.fixture
def client(site, home, node):
    return Cli(site, home, node.client_env())


@pytest.fixture(params=["shared node", "private node"])
def runner(request, site, home, node, client):
    private = Cli(site, home, {"CLOCHE_CONFIG": node.home / "config.json", **KEY})
    return client if request.param == "shared node" else private


def test_run_reaches_what_its_flags_allow_and_says_nothing(runner, origin):
    flags = ["--allow-host", f"{OPEN}:{origin.port}", "--secret", "api"]
    output = runner.output("run", *flags, "--", "curl", "-sS", origin.url(OPEN), origin.url(API))

    assert output == "hellohello"
    assert [one.headers["Authorization"] for one in origin.requests[-2:]] == [None, "Bearer k3y"]


def test_run_ends_with_what_it_denied_and_flags_that_then_work(runner, origin):
    urls = [origin.url(host) for host in (SHUT, OPEN, SHUT)]
    command = ["--", "sh", "-c", 'curl -s "$@"; exit 7', "sh", *urls]
    result = runner.run("run", *command)

    assert (result.returncode, result.stdout) == (7, b"")
    assert result.stderr.decode().splitlines() == [
        f"cloche: denied {SHUT}:{origin.port}: no rule allows it",
        f"cloche: denied {OPEN}:{origin.port}: no rule allows it",
        f"cloche: to allow that, add --allow-host {SHUT} --allow-host {OPEN}",
    ]

    flags = result.stderr.decode().partition(" add ")[2].split()
    again = runner.run("run", *flags, *command)
    assert (again.stdout, again.stderr) == (b"hello" * 3, b"")


def test_run_offers_no_flag_where_none_would_help(client, secure):
    result = client.run("run", "--allow-host", "*", "--", "curl", "-s", secure.url(OPEN))
    assert b"allow_private" in result.stderr
    assert b"--allow-host" not in result.stderr


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--allow-host", "https://example.com", "not a URL"),
        ("--allow-host", "example.com:https", "HOST:PORT"),
        ("--allow-host", "*example.com", "*.example.com"),
        ("--secret", "absent", 'no secret "absent"'),
    ],
)
def test_a_bad_flag_is_explained_and_nothing_runs(client, flag, value, words):
    assert words in client.complaint(125, "run", flag, value, "--", "echo", "ran")


def test_create_takes_the_flags(client):
    hosts = ["*.Example.test", "example.com:8443", "[2001:DB8::1]:443", "2001:db8::2"]
    flags = [word for host in hosts for word in ("--allow-host", host)]
    egress = client.json("create", *flags, "--secret", "api")["egress"]

    assert [(rule["host"], rule.get("ports", [])) for rule in egress["allow"]] == [
        ("*.example.test", []),
        ("example.com", [8443]),
        ("2001:db8::1", [443]),
        ("2001:db8::2", []),
    ]
    assert egress["secrets"] == ["api"]


def test_egress_shows_rules_secrets_and_denials(client, create, origin):
    box = create({"host": OPEN, "ports": [443], "methods": ["GET"]}, secrets=["api"])
    fetch(box, origin.url(SHUT))

    assert [" ".join(row.split()) for row in client.output("egress", box.id).splitlines()] == [
        f"allow GET {OPEN}:443",
        "secret api",
        f"denied {SHUT}:{origin.port} 1 x no rule allows it",
    ]
    assert client.json("egress", box.id) == box.query("egress").ok()


def test_egress_adds_and_replaces(client, create, origin):
    box = create(OPEN)

    def after(*flags):
        client.output("egress", box.id, *flags)
        return [host for host in (API, OPEN, SHUT) if fetch(box, origin.url(host)).status == 200]

    assert after("--secret", "api") == [API, OPEN]
    assert after("--allow-host", SHUT) == [API, OPEN, SHUT]
    assert after("--replace", "--allow-host", SHUT) == [SHUT]
    assert after("--replace") == []


def test_egress_does_not_add_a_rule_twice_however_it_is_spelt(client, create):
    status = client.json("egress", create(OPEN).id, "--allow-host", OPEN.upper())
    assert [rule["host"] for rule in status["allow"]] == [OPEN]


def test_egress_names_an_unknown_sandbox(client):
    assert '"absent"' in client.complaint(1, "egress", "absent")
