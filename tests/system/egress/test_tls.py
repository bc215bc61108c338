"""Whose certificate a client sees, and the names that must agree."""

import ssl

import pytest
from harness.egress import allowing, set_egress
from harness.internet import API, DENIED, MISNAMED, OPEN, READ, USUAL_EGRESS
from harness.outbound import DOORS

STRICT_CLIENT = """
import ssl, sys, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(sys.argv[1], context=context).read().decode())
"""


@pytest.mark.parametrize("door", DOORS)
def test_a_tunnel_shows_the_origins_own_certificate(outbound, internet, door):
    peer = outbound.to(internet.secure, OPEN, door)
    assert peer.getpeercert(binary_form=True) == internet.secure.certificate.der()


@pytest.mark.parametrize("host", [API, READ])
def test_interception_shows_a_certificate_for_that_host_alone(outbound, internet, host):
    assert outbound.to(internet.secure, host).getpeercert()["subjectAltName"] == (("DNS", host),)


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(("host", "server_name"), [(OPEN, DENIED), (API, OPEN), (OPEN, API)])
def test_a_server_name_of_another_host_is_refused(outbound, internet, door, host, server_name):
    with pytest.raises(ssl.SSLError, match="ACCESS_DENIED"):
        outbound.to(internet.secure, host, door, server_name)
    assert not internet.secure.requests


def test_a_server_name_in_capitals_is_the_same_host(outbound, internet):
    peer = outbound.to(internet.secure, OPEN, server_name=OPEN.upper())
    assert peer.getpeercert(binary_form=True) == internet.secure.certificate.der()


@pytest.mark.parametrize(("kind", "host"), [("secure", API), ("secure", READ), ("plain", OPEN)])
def test_a_host_field_of_another_host_is_refused(outbound, internet, kind, host):
    origin = getattr(internet, kind)
    client = outbound.http(origin, host)
    assert client.fetch() == (200, b"hello")

    status, body = client.fetch(headers={"Host": DENIED})
    assert (status, DENIED in body.decode()) == (403, True)
    assert len(origin.requests) == 1


def test_the_url_of_a_proxied_request_beats_its_host_field(outbound, internet):
    client = outbound.http(internet.plain, OPEN, "proxy")
    client.fetch(internet.plain.url(OPEN), headers={"Host": DENIED})
    assert internet.plain.requests[0].headers.get_all("Host") == [f"{OPEN}:{internet.plain.port}"]


@pytest.mark.parametrize(("kind", "host"), [("untrusted", API), ("secure", MISNAMED)])
def test_an_origin_with_a_bad_certificate_gets_no_request(outbound, internet, kind, host):
    set_egress(outbound.box, allowing({"host": MISNAMED, "paths": ["/*"]}, secrets=["api"])).ok()
    origin = getattr(internet, kind)
    status, body = outbound.http(origin, host).fetch()
    assert status == 502
    assert host in body.decode() and "certificate" in body.decode()
    assert origin.connections and not origin.requests


def test_strict_python_trusts_interception(box, internet):
    assert box.output(["python3", "-c", STRICT_CLIENT, internet.secure.url(API)]) == "hello\n"
    assert internet.secure.requests[0].headers["Authorization"]


def test_a_client_without_the_variables_trusts_interception(box, internet):
    assert box.output(["env", "-i", "curl", "-sS", internet.secure.url(API)]) == "hello"


@pytest.mark.parametrize("backend", ["microvm"])
def test_a_guest_whose_clock_is_five_minutes_behind_trusts_interception(node, internet):
    with node.api.create(egress=USUAL_EGRESS) as box:
        assert box.record["backend"] == "microvm"
        box.output(["date", "--set", "5 minutes ago"])
        assert box.output(["curl", "-sS", internet.secure.url(API)]) == "hello"
