"""How a client with no arguments finds its node, and what it says when there is none."""

import json
import time

import pytest
from harness.api import Api
from sdk.relay import Relay

# Without a network, a client that misses the announcement cannot dial the default address.
OFFLINE = ["unshare", "--map-current-user", "--net"]

PROXY_VARIABLES = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]


@pytest.fixture
def client(start_driver, language):
    """Starts a driver that has only these variables."""
    return lambda launcher=(), **env: start_driver(language, env, launcher)


@pytest.fixture
def unix_relay(node, home):
    with Relay(node.api.url, home / "api.sock") as running:
        yield running


def announce(folder, url, token):
    """Makes a data folder, as a node at `url` would leave it."""
    endpoints = [
        {"protocol": "other", "url": "unix:/nonexistent"},
        {"protocol": "http", "url": url},
    ]
    folder.mkdir(parents=True)
    (folder / "node.json").write_text(json.dumps({"version": 1, "endpoints": endpoints}))
    (folder / "token").write_text(f"{token}\n")
    return folder


def assert_reaches(driver, box):
    """Streams and upgrades may each have their own way to connect."""
    assert driver.call("getSandbox", box)["id"] == box.id
    assert driver.read("execStream", box, argv=["cat"], data=b"hi") == b"hi"
    assert driver.read("connectLanguageServer", box, name="shouter", data=b"hi").endswith(b"HI")


def test_a_data_folder_is_enough_and_proxies_are_ignored(client, node, relay, box):
    with client(
        CLOCHE_DATA_DIR=node.data_dir, **dict.fromkeys(PROXY_VARIABLES, relay.url)
    ) as found:
        assert_reaches(found, box)
    assert relay.accepted == 0


def test_a_node_that_announced_no_loopback_address_is_local_too(client, node, relay, home, box):
    with Relay(node.api.url) as proxy:
        # A dial to this address ends at the relay.
        folder = announce(home / "data", f"http://0.0.0.0:{relay.port}", node.api.token)
        with client(CLOCHE_DATA_DIR=folder, **dict.fromkeys(PROXY_VARIABLES, proxy.url)) as found:
            assert_reaches(found, box)
    assert proxy.accepted == 0


def test_a_node_on_a_unix_socket_is_found_from_home(client, node, unix_relay, relay, home, box):
    announce(home / ".local/share/cloche", unix_relay.url, node.api.token)
    with client(OFFLINE, HOME=home, **dict.fromkeys(PROXY_VARIABLES, relay.url)) as found:
        assert_reaches(found, box)


def test_a_token_in_the_environment_goes_before_the_folders(client, node, unix_relay, home):
    announce(home / "xdg/cloche", unix_relay.url, node.api.token)
    with client(OFFLINE, XDG_DATA_HOME=home / "xdg", CLOCHE_TOKEN="wrong") as found:
        error = found.fail("getInfo")

    refusal = Api(node.api.url, "wrong").request("GET", "/v1/info")
    assert error["code"] == "unauthenticated"
    assert refusal.refused(401, "unauthenticated") in error["message"]


def test_a_url_goes_before_the_announcement_and_gets_the_local_token(client, node, relay):
    with client(CLOCHE_DATA_DIR=node.data_dir, CLOCHE_URL=f"{relay.url}/\n") as found:
        found.call("getInfo")
    assert len(relay.seen("getInfo")) == 1


def test_a_byte_order_mark_and_crlf_change_nothing(client, node, unix_relay, home):
    folder = announce(home / "data", unix_relay.url, f"\ufeff{node.api.token}\r")
    with client(OFFLINE, CLOCHE_DATA_DIR=f"\ufeff{folder}\r") as found:
        found.call("getInfo")


def test_the_local_token_goes_to_no_other_host(client, node, relay):
    # This is no loopback address, yet a dial to it would end at the relay.
    with client(CLOCHE_DATA_DIR=node.data_dir, CLOCHE_URL=f"http://0.0.0.0:{relay.port}") as found:
        error = found.fail("getInfo")

    assert error["code"] == "unauthenticated" and "CLOCHE_TOKEN" in error["message"]
    assert relay.accepted == 0


def test_a_url_without_a_scheme_is_shown_the_right_form(client, relay):
    with client(OFFLINE, CLOCHE_URL=f"127.0.0.1:{relay.port}", CLOCHE_TOKEN="any") as found:
        error = found.fail("getInfo")
    assert error["code"] == "invalid_argument" and "http://" in error["message"]


def test_with_no_node_it_retries_names_the_remedy_and_works_once_there_is_one(
    client, node, home, box
):
    late = Relay(node.api.url)
    with client(CLOCHE_DATA_DIR=announce(home / "data", late.url, node.api.token)) as found:
        error = found.fail("getInfo")
        assert error["code"] == "unreachable"
        assert f"127.0.0.1:{late.port}" in error["message"] and "cloche serve" in error["message"]

        # Nothing was sent, so even a command is tried again, after 0.1 s and 0.2 s.
        began = time.monotonic()
        assert found.fail("exec", box, argv=["true"])["code"] == "unreachable"
        assert time.monotonic() - began >= 0.3

        with late:
            found.call("exec", box, argv=["true"])
