"""A tenant's calls to a node that serves TLS, and certificates that must not be trusted."""

import functools
import hashlib
import os
import secrets
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from harness.machines import plain_config
from harness.origins import Authority
from harness.processes import start
from harness.thoroughness import IS_THOROUGH
from harness.waiting import eventually
from sdk.callers import Http
from sdk.driver import LastingDriver
from sdk.relay import Relay
from sdk.results import column, holds
from sdk.test_ports import ECHO
from sdk.tls_node import TlsNode

TOKEN = secrets.token_hex(16)
TENANT = {
    "name": "blue",
    "token_sha256": hashlib.sha256(TOKEN.encode()).hexdigest(),
    "max_sandboxes": 5,
}

# This is no loopback address, so proxies apply, yet a dial to it stays on this machine.
ELSEWHERE = "0.0.0.0"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def secure(site, scratch, authority):
    config = plain_config(python={"warm": 0}) | {"tenants": [TENANT]}
    config["defaults"]["memory_mb"] = 128
    with TlsNode(site, scratch / "sdk-tls", config, authority, "127.0.0.1", ELSEWHERE) as running:
        yield running


@pytest.fixture(scope="module")
def tenant(secure):
    return secure.api_for(TOKEN)


@pytest.fixture(scope="module")
def env(secure, authority):
    return {"CLOCHE_URL": secure.api.url, "CLOCHE_TOKEN": TOKEN, "CLOCHE_CA_FILE": authority.pem}


@pytest.fixture(scope="module")
def drivers(start_driver, env):
    with ExitStack() as stack:
        yield functools.cache(
            lambda language: stack.enter_context(
                closing(LastingDriver(lambda: start_driver(language, env)))
            )
        )


@pytest.fixture
def sdk(drivers, language):
    return drivers(language).get()


@pytest.fixture
def http(tenant):
    return Http(tenant)


@pytest.fixture(scope="module")
def box(tenant):
    return tenant.create()


@pytest.fixture(scope="module")
def port(box):
    return int(start(box, ["perl", "-e", ECHO]).first_line())


@pytest.fixture
def much(language):
    """More than the buffers of both ends hold, which takes seconds under Go's race detector."""
    return os.urandom(1 << 19) * (1 if language == "go" and not IS_THOROUGH else 12)


@pytest.fixture
def client(start_driver, language, env):
    """Starts a driver with these variables changed."""
    return lambda **changes: start_driver(language, env | changes)


def test_a_tenant_has_its_own_and_nothing_else(sdk, both, secure, box, labels):
    made = sdk.call("createSandbox", labels=labels)
    assert made["tenant"] == "blue"

    (own,) = sdk.call("listTenants")
    assert holds(own, name="blue", max_sandboxes=5) and holds(own["holdings"], sandboxes=2)

    with secure.api.create() as operators:
        assert column(both.call("listSandboxes"), "id") == [box.id, made["id"]]
        assert both.fail("getSandbox", operators)["code"] == "not_found"
    for op in ("listNodes", "drainNode", "getMetrics"):
        assert both.fail(op)["code"] == "permission_denied"


def test_a_tenant_hears_of_its_own_sandboxes(sdk, secure, tenant):
    def act():
        secure.api.create().remove()
        tenant.create().remove()

    events, error = sdk.follow(2, act)
    assert (column(column(events, "sandbox"), "tenant"), error) == (["blue"] * 2, None)


def test_files_stream_both_ways(sdk, box, much):
    sdk.call("writeFile", box, path="much", data=much, timeout=60)
    assert sdk.read("readFile", box, path="much") == much
    assert sdk.fail("writeFile", box, path="much/under", data=much)["code"] != "unreachable"


def test_a_command_is_fed_while_it_is_read(sdk, box, much):
    assert sdk.read("execStream", box, argv=["cat"], data=much) == much


def test_a_port_carries_both_directions_at_once_and_each_closes_alone(sdk, box, port, much):
    assert sdk.read("connectPort", box, port=port, data=much) == b"hello " + much + b" bye"


@pytest.mark.parametrize(("limit", "code"), [("timeout", "timeout"), ("cancel_after", "cancelled")])
def test_giving_up_hangs_up(sdk, box, port, limit, code):
    soon = {limit: 0.05}
    assert sdk.fail("connectPort", box, port=port, data=b"", until="never", **soon)["code"] == code
    assert (
        sdk.fail("execStream", box, command="echo; sleep 4321", data=b"x", **soon)["code"] == code
    )
    eventually(lambda: "4321" not in box.output("cat /proc/[0-9]*/cmdline || true"))


def test_the_hosts_authorities_count_beside_the_file(client, authority, tmp_path):
    other = Authority(tmp_path, "Another authority")
    with client(SSL_CERT_FILE=authority.pem, CLOCHE_CA_FILE=other.pem) as found:
        found.call("getInfo")


def test_a_byte_order_mark_and_crlf_change_nothing(client, authority, env, tmp_path):
    file = tmp_path / "authority.pem"
    file.write_text(authority.pem.read_text(), "utf-8-sig", newline="\r\n")
    saved = {name: f"\ufeff{value}\r" for name, value in (env | {"CLOCHE_CA_FILE": file}).items()}
    with client(**saved) as found:
        found.call("listTenants")


@pytest.mark.parametrize("fault", ["authority", "name"])
def test_a_certificate_that_is_not_trusted_is_refused_with_the_remedy(client, secure, box, fault):
    changes = {
        "authority": {"CLOCHE_CA_FILE": ""},
        "name": {"CLOCHE_URL": secure.api.url.replace("127.0.0.1", "localhost")},
    }
    with client(**changes[fault]) as wary:
        errors = [wary.fail("getInfo"), wary.fail("execStream", box, argv=["cat"], data=b"x")]

    for error in errors:
        assert holds(error, code="unreachable", retryable=False)
        assert "certificate" in error["message"] and "CLOCHE_CA_FILE" in error["message"]
        assert "cloche serve" not in error["message"]


def test_a_ca_file_that_cannot_be_used_is_named(client, tmp_path):
    file = tmp_path / "authority.pem"
    with client(CLOCHE_CA_FILE=file) as found:
        errors = [found.fail("getInfo")]
        file.write_text("no certificate\n")
        errors.append(found.fail("getInfo"))

    for error in errors:
        assert error["code"] == "invalid_argument" and str(file) in error["message"]


def test_a_node_without_tls_is_told_apart(client, node):
    with client(CLOCHE_URL=node.api.url.replace("http:", "https:")) as found:
        error = found.fail("getInfo")
    assert error["code"] == "unreachable" and "TLS" in error["message"]


@pytest.mark.parametrize("language", ["python", "python-async", "go"])  # C++ uses no proxy.
def test_a_proxy_gets_its_password_and_no_token(client, secure, box, port):
    url = secure.api.url.replace("127.0.0.1", ELSEWHERE)
    proxy = Relay(secure.api.url)
    with proxy, client(CLOCHE_URL=url, HTTPS_PROXY=proxy.url.replace("//", "//a:b@")) as found:
        assert found.read("connectPort", box, port=port, data=b"hi") == b"hello hi bye"

    (asked,) = proxy.requests
    assert (asked.method, asked.target) == ("CONNECT", urlsplit(url).netloc)
    assert asked.headers["Proxy-Authorization"] == "Basic YTpi"
    assert TOKEN not in str(asked.headers)
