"""All that works over plain HTTP works over TLS."""

import hashlib
import os
import random
import ssl
import subprocess
from contextlib import closing

import pytest
from harness.duplex import LiveCommand
from harness.event_streams import Events
from harness.mcp_client import McpServer, success
from harness.origins import Authority
from harness.outbound import read_to_end
from harness.previews import start_app
from harness.probes import MIB
from harness.processes import until_sleepers
from harness.terminals import Screen, open_terminal
from harness.upgrades import dial, receive
from service.secure import NODE_NAME, SecureService, SecureVisitor, put_in_place, shake_hands
from service.support import printed, service_config

LARGE = random.Random(0).randbytes(24 * MIB)
LARGE_DIGEST = hashlib.sha256(LARGE).hexdigest()


@pytest.fixture(scope="module")
def node(checked_site, folder, authority):
    config = service_config(http={"tls": put_in_place(authority.issue(NODE_NAME), folder)})
    with SecureService(checked_site, folder, config, authority) as running:
        yield running


@pytest.fixture(scope="module")
def box(node):
    return node.tenant("red").create()


def test_the_api_is_announced_as_https_and_still_needs_a_token(node, box):
    assert node.api.url.startswith("https://")
    assert box.output("echo secure") == "secure\n"
    node.client(None).request("GET", box.path).refused(401, "unauthenticated")
    node.tenant("blue").request("GET", box.path).refused(404, "not_found")


def test_one_connection_carries_many_requests(node):
    with closing(node.api.connect()) as connection:
        connection.connect()
        first = connection.sock
        for _ in range(20):
            connection.request("GET", "/healthz")
            assert connection.getresponse().read() == b'{"status":"ok"}\n'
        assert connection.sock is first


def test_plain_http_and_a_silent_client_get_nothing_and_hold_up_nobody(node):
    with dial(node.api.port), dial(node.api.port) as plain:
        plain.sendall(b"GET /healthz HTTP/1.1\r\nHost: node\r\n\r\n")
        assert b"status" not in read_to_end(plain)
        node.api.request("GET", "/healthz").ok()


@pytest.mark.parametrize(("version", "works"), [("1_1", False), ("1_2", True), ("1_3", True)])
def test_it_takes_tls_from_version_1_2(node, version, works):
    address = f"{NODE_NAME}:{node.api.port}"
    command = ["openssl", "s_client", f"-tls{version}", "-cipher", "ALL:@SECLEVEL=0"]
    result = subprocess.run([*command, "-connect", address], input=b"", capture_output=True)
    assert (result.returncode == 0, b"alert protocol version" in result.stderr) == (
        works,
        not works,
    )


def test_a_reply_that_closes_the_connection_ends_tls_properly(node):
    peer = node.api.trust.wrap_socket(
        dial(node.api.port), server_hostname=NODE_NAME, suppress_ragged_eofs=False
    )
    with peer, peer.makefile("rb") as reader:
        peer.sendall(b"GET /healthz HTTP/1.1\r\nHost: node\r\nConnection: close\r\n\r\n")
        assert reader.read().endswith(b'{"status":"ok"}\n')


def test_a_large_file_goes_both_ways(box):
    box.put("large", LARGE).ok()
    assert box.output("sha256sum <large").split()[0] == LARGE_DIGEST
    assert hashlib.sha256(box.get("large").body).hexdigest() == LARGE_DIGEST
    box.delete("files", path="large").ok(204)


def test_a_large_upload_that_is_refused_still_gets_its_answer(node, box):
    reply = node.tenant("blue").request("PUT", box.file_route("large"), LARGE)
    reply.refused(404, "not_found")


def test_a_command_streams_both_ways(box):
    with LiveCommand(box, ["cat"]) as command:
        for piece in (b"one", b"two"):
            command.send(piece)
            assert command.read(3) == piece
        command.end_body()
        assert command.result()["exit_code"] == 0


def test_a_command_ends_when_its_caller_hangs_up(box):
    with LiveCommand(box, ["sleep", "1000"]):
        until_sleepers(box, 1)
    until_sleepers(box, 0)


def test_events_come_as_they_happen(node):
    with Events(node.api) as events, node.api.create() as new:
        assert events.take(1) == [("created", new.id)]


def test_a_terminal_works_over_a_secure_websocket(box):
    terminal = open_terminal(box, argv=["sh", "-c", "read word; echo got-$word; seq 50000"])
    with box.api.websocket(terminal.terminal_path) as connection:
        screen = Screen(connection)
        screen.type("it\n")
        screen.expect("got-it")
        assert screen.expect("50000").split() == [str(number) for number in range(1, 50001)]


def test_a_preview_is_https_with_its_websockets(box):
    visitor = SecureVisitor(box, start_app(box), NODE_NAME)
    assert visitor.record["url"].startswith("https://")
    assert visitor.request("POST", "/echo", LARGE[:MIB]).body == LARGE[:MIB]
    assert visitor.request("GET", "/who").json()["headers"]["x-forwarded-proto"] == "https"

    with visitor.websocket("/socket") as connection:
        assert receive(connection) == "hello"
        connection.send("back")
        assert receive(connection) == "back"


def test_the_command_line_streams_and_copies(node, box, home):
    result = node.cli("exec", box.id, "--", "cat", stdin=LARGE)
    assert hashlib.sha256(result.stdout).hexdigest() == LARGE_DIGEST, result.stderr

    (home / "up").write_bytes(LARGE)
    printed(node.cli("cp", home / "up", f"{box.id}:copy"))
    printed(node.cli("cp", f"{box.id}:copy", home / "down"))
    assert hashlib.sha256((home / "down").read_bytes()).hexdigest() == LARGE_DIGEST
    box.delete("files", path="copy").ok(204)


def test_the_stdio_server_reaches_a_node_over_https(node, site, home):
    with McpServer(site, home, env=node.env_for(node.tenant("blue"))) as server:
        assert success(server.call("execute_python", script="print(6 * 7)"))["stdout"] == "42\n"


@pytest.mark.parametrize("fault", ["no authority", "another authority", "another name"])
def test_the_command_line_refuses_a_certificate_that_it_cannot_trust(node, site, home, fault):
    changes = {
        "no authority": {"CLOCHE_CA_FILE": None},
        "another authority": {"CLOCHE_CA_FILE": Authority(home, "Stranger").pem},
        "another name": {"CLOCHE_URL": f"https://localhost:{node.api.port}"},
    }
    result = site.run(["ls"], home, node.client_env() | changes[fault])
    assert (result.returncode != 0, result.stdout) == (True, b"")
    assert b"certificate" in result.stderr


def test_curl_needs_only_the_authority(node, authority):
    command = ["curl", "-sS", "--cacert", authority.pem, f"{node.api.url}/healthz"]
    answer = subprocess.check_output(command, env=os.environ | {"no_proxy": "*"})
    assert answer == b'{"status":"ok"}\n'
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(ssl.create_default_context(), node.api.port, NODE_NAME)
