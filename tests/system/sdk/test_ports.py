"""Ports, previews and language servers."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from harness.previews import Visitor, start_app
from harness.processes import start
from sdk.results import column

# It speaks first, echoes, and has a last word once its input has ended.
ECHO = r"""
use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 8);
syswrite STDOUT, $server->sockport . "\n";
while (my $client = $server->accept) {
    print $client "hello ";
    print $client $_ while sysread $client, $_, 65536;
    print $client " bye";
}
"""


@pytest.fixture
def port(box):
    return int(start(box, ["perl", "-e", ECHO]).first_line())


def test_a_port_carries_bytes_and_each_direction_closes_alone(sdk, box, port):
    data = bytes(range(256)) * 64
    assert sdk.read("connectPort", box, port=port, data=data) == b"hello " + data + b" bye"
    assert sdk.read("connectPort", box, port=port, data=b"ping", until="ping") == b"hello ping"


def test_a_silent_port_can_be_given_up_on(sdk, box, port):
    waiting = {"port": port, "data": b"", "until": "never sent"}
    assert sdk.fail("connectPort", box, **waiting, timeout=0.05)["code"] == "timeout"
    assert sdk.fail("connectPort", box, **waiting, cancel_after=0.05)["code"] == "cancelled"


def test_a_refused_upgrade_has_the_nodes_error(sdk, box):
    error = sdk.fail("connectPort", box, port=9, data=b"")
    assert error["code"] == "not_found" and "9" in error["message"]

    error = sdk.fail("connectLanguageServer", box, name="python", data=b"")
    assert error["code"] == "unsupported" and "pylsp" in error["message"]


def test_a_preview_reaches_its_port(sdk, box):
    port = start_app(box)
    preview = sdk.call("createPreview", box, port=port, ttl_seconds=120)
    assert preview["port"] == port
    assert timedelta(0) < preview["expires_at"] - datetime.now(UTC) <= timedelta(seconds=121)

    address = urlsplit(preview["url"])
    echoed = Visitor(address.netloc, address.port).request("GET", "/page").json()
    assert echoed["target"] == "/page"


def test_a_language_server_is_listed_and_spoken_to(sdk, both, box):
    assert column(both.call("listLanguageServers", box), "name") == ["shouter"]

    heard = sdk.read("connectLanguageServer", box, name="shouting", cwd="/tmp", data=b"quiet\xff")
    assert heard == b"/tmp\nQUIET\xff"
    heard = sdk.read("connectLanguageServer", box, name="shouter", data=b"more", until="MORE")
    assert heard == b"/work\nMORE"
