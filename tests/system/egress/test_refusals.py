"""What no rule allows is denied, in words that the client can show."""

import ssl

import pytest
from harness.egress import allowing, set_egress
from harness.internet import API, DENIED, OPEN, echo_bytes
from harness.origins import Listener
from harness.outbound import read_to_end

REMEDY = f"--allow-host {DENIED}"
SOCKS_NOT_ALLOWED = 2


def test_a_sandbox_without_rules_reaches_nothing(node, internet):
    with node.api.create() as box:
        for origin, host in [(internet.plain, OPEN), (internet.secure, API)]:
            for options in ([], ["--noproxy", "*"]):
                assert box.exec(["curl", "--fail", *options, origin.url(host)])["exit_code"] != 0
            assert not origin.connections
        denials = box.query("egress").ok()["denied"]
    assert [(one["host"], one["count"]) for one in denials] == [(OPEN, 2), (API, 2)]


@pytest.mark.parametrize("door", ["proxy", "name"])
def test_a_request_is_refused_with_the_host_and_the_remedy(outbound, internet, door):
    target = internet.plain.url(DENIED) if door == "proxy" else "/"
    status, body = outbound.http(internet.plain, DENIED, door).fetch(target)
    assert status == 403
    assert f"{DENIED}:{internet.plain.port}" in body.decode()
    assert REMEDY in body.decode()
    assert not internet.plain.connections


def test_a_refused_connect_has_the_remedy_in_its_first_line(outbound, internet):
    _, head = outbound.ask_by_connect(DENIED, internet.secure.port)
    assert head.startswith("HTTP/1.1 403 ")
    assert REMEDY in head.splitlines()[0]
    assert not internet.secure.connections


def test_python_shows_why_https_was_refused(box, internet):
    program = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
    assert REMEDY in box.exec(["python3", "-c", program, internet.secure.url(DENIED)])["stderr"]


def test_socks_says_that_it_is_not_allowed(outbound, internet):
    peer, code = outbound.ask_by_socks(DENIED, internet.secure.port)
    assert (code, read_to_end(peer)) == (SOCKS_NOT_ALLOWED, b"")
    assert not internet.secure.connections


def test_tls_by_name_is_refused_with_an_alert(outbound, internet):
    with pytest.raises(ssl.SSLError, match="ACCESS_DENIED"):
        outbound.to(internet.secure, DENIED, "name")
    assert not internet.secure.connections


@pytest.mark.parametrize("opening", [b"\0\1binary", b""], ids=["talkative", "silent"])
def test_raw_tcp_by_name_is_hung_up_on(outbound, opening):
    with Listener(echo_bytes) as server:
        peer = outbound.tcp(DENIED, server.port, "name")
        peer.sendall(opening)
        assert read_to_end(peer) == b""
        assert not server.connections
    denials = outbound.box.query("egress").ok()["denied"]
    assert (DENIED, server.port) in [(one["host"], one["port"]) for one in denials]


def test_the_refusal_of_a_large_upload_is_still_read(outbound, internet):
    client = outbound.http(internet.plain, DENIED, "proxy")
    status, body = client.fetch(internet.plain.url(DENIED), method="POST", body=bytes(2 << 20))
    assert (status, REMEDY in body.decode()) == (403, True)


def test_each_request_on_one_proxy_connection_is_decided(outbound, internet):
    client = outbound.http(internet.plain, OPEN, "proxy")
    assert client.fetch(internet.plain.url(OPEN)) == (200, b"hello")
    assert client.fetch(internet.plain.url(DENIED))[0] == 403
    assert len(internet.plain.requests) == 1


def test_a_port_that_the_rule_lacks_is_denied_by_name_too(outbound, internet):
    set_egress(outbound.box, allowing({"host": OPEN, "ports": [internet.secure.port]})).ok()
    assert outbound.http(internet.secure, OPEN, "name").fetch() == (200, b"hello")
    assert outbound.http(internet.plain, OPEN, "name").fetch()[0] == 403
    assert not internet.plain.connections


def test_the_guest_learns_no_real_address(box):
    addresses = box.output(["getent", "hosts", OPEN, DENIED]).split()[::2]
    assert len(set(addresses)) == 2
    assert all(address.startswith("198.18.") for address in addresses)
