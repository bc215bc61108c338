"""A stream of bytes to a server in the sandbox, bare or in a WebSocket."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness.probes import MIB, MemoryWatch, count_processes
from harness.processes import start
from harness.shared_box import *  # noqa: F403
from harness.upgrades import (
    UPGRADE_TO_TCP,
    UPGRADE_TO_WEBSOCKET,
    Stream,
    receive,
    receive_bytes,
    websocket,
)
from harness.waiting import eventually
from websockets.exceptions import ConnectionClosedOK

# Prints its port, and runs its arguments for each connection, with that as stdin and stdout.
SERVER = r"""
use Socket qw(:DEFAULT IN6ADDR_LOOPBACK);
$SIG{CHLD} = "IGNORE";
my $six = $ENV{IPV6};
socket my $listener, $six ? AF_INET6 : AF_INET, SOCK_STREAM, 0 or die $!;
bind $listener, $six ? pack_sockaddr_in6(0, IN6ADDR_LOOPBACK) : pack_sockaddr_in(0, INADDR_LOOPBACK)
    or die $!;
listen $listener, 64;
syswrite STDOUT, unpack("x2 n", getsockname $listener) . "\n";
while (accept my $peer, $listener) {
    next if fork;
    open STDIN, "<&", $peer;
    open STDOUT, ">&", $peer;
    exec @ARGV;
}
"""


def serve(box, *argv, **options):
    """Returns the route to the server."""
    port = start(box, ["perl", "-e", SERVER, *argv], **options).first_line()
    return f"{box.path}/ports/{port}"


@pytest.mark.core
def test_a_bare_stream_carries_every_byte_value_both_ways(box):
    data = bytes(range(256))
    with Stream(box.api, serve(box, "cat")) as stream:
        for _ in range(3):
            stream.send(data)
            assert stream.read(len(data)) == data


def test_bytes_sent_with_the_request_are_not_lost(box):
    with Stream(box.api, serve(box, "cat"), early=b"eager") as stream:
        assert stream.read(5) == b"eager"


def test_the_server_answers_after_the_client_has_closed_its_half(box):
    with Stream(box.api, serve(box, "wc", "-c")) as stream:
        stream.send(bytes(100_000))
        stream.end_sending()
        assert stream.read() == b"100000\n"


def test_the_client_sends_after_the_server_has_closed_its_half(box):
    script = (
        'syswrite STDOUT, "bye"; shutdown STDOUT, 1; open OUT, ">/tmp/heard"; print OUT <STDIN>'
    )
    with Stream(box.api, serve(box, "perl", "-e", script)) as stream:
        assert stream.read() == b"bye"
        stream.send(b"last word")
    eventually(lambda: box.get("/tmp/heard").body == b"last word")


def test_more_than_any_buffer_holds_flows_both_ways_at_once(box):
    data = random.randbytes(8 * MIB)
    with ThreadPoolExecutor() as threads, Stream(box.api, serve(box, "cat")) as stream:
        sending = threads.submit(stream.send, data)
        same = stream.read(len(data)) == data
        sending.result()
    assert same


def test_connections_are_kept_apart(box):
    route = serve(box, "cat")
    with ExitStack() as stack:
        streams = [stack.enter_context(Stream(box.api, route)) for _ in range(8)]
        for number, stream in enumerate(streams):
            stream.send(bytes([number]))
        assert b"".join(stream.read(1) for stream in streams) == bytes(range(8))


def test_a_client_that_stops_reading_holds_up_only_its_server_until_it_leaves(node, box):
    def written():
        return int(box.output("grep wchar /proc/$(pgrep -x yes)/io").split()[1])

    memory = MemoryWatch(node)
    with Stream(box.api, serve(box, "yes")) as stream:
        assert stream.read(2) == b"y\n"
        eventually(lambda: len({written() for _ in range(3)}) == 1)
        assert written() < 64 * MIB
        assert memory.growth() < 16 * MIB
    eventually(lambda: count_processes(box, "yes") == 0)


def test_a_server_on_the_ipv6_loopback_is_reached(box):
    with Stream(box.api, serve(box, "echo", "six", env={"IPV6": "1"})) as stream:
        assert stream.read() == b"six\n"


def test_a_websocket_carries_whole_and_fragmented_messages_and_ends_the_servers_input(box):
    data = random.randbytes(200_000)
    with websocket(box.api, serve(box, "cat")) as connection:
        connection.send(data)
        assert receive_bytes(connection, len(data)) == data
        connection.send([b"in ", b"three ", b"frames"])
        assert receive_bytes(connection, 15) == b"in three frames"
        assert connection.ping().wait(30)

    assert connection.close_code == 1000
    eventually(lambda: count_processes(box, "cat") == 0)


def test_an_empty_text_message_ends_only_the_clients_direction(box):
    with websocket(box.api, serve(box, "wc", "-c")) as connection:
        connection.send(b"abc")
        connection.send("")
        assert receive_bytes(connection, 2) == b"3\n"


def test_a_websocket_closes_after_the_servers_last_bytes(box):
    with websocket(box.api, serve(box, "echo", "bye")) as connection:
        assert receive_bytes(connection, 4) == b"bye\n"
        with pytest.raises(ConnectionClosedOK):
            receive(connection)


def test_a_port_where_nothing_listens_is_refused_by_number(box):
    for upgrade in (UPGRADE_TO_TCP, UPGRADE_TO_WEBSOCKET):
        reply = box.api.request("GET", f"{box.path}/ports/4321", headers=upgrade)
        assert "4321" in reply.refused(404, "not_found")


def test_a_port_is_the_sandboxes_own_and_deleting_the_sandbox_ends_its_streams(node, box):
    with node.api.create() as other:
        route = serve(other, "cat")
        same_port = route.replace(other.id, box.id)
        box.api.request("GET", same_port, headers=UPGRADE_TO_TCP).refused(404, "not_found")

        with Stream(box.api, route) as stream:
            box.api.request("DELETE", other.path).ok(204)
            assert stream.read() == b""
