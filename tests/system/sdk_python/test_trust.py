"""The `ca_file` argument, against a mock. ../sdk has TLS with a real node."""

import pytest
from cloche import Client, Sandbox, UnreachableError
from cloche.langchain import ClocheToolkit
from harness.origins import Authority, Listener

REPLY = b'HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\n{"tools": []}'


def answer_each_get(connection):
    with connection.makefile("rb") as lines:
        for line in lines:
            if line == b"\r\n":
                connection.sendall(REPLY)


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def server(authority):
    with Listener(answer_each_get, authority.issue("127.0.0.1")) as running:
        running.url = f"https://127.0.0.1:{running.server_address[1]}"
        yield running


def test_the_argument_goes_first_and_connections_are_kept(server, authority, monkeypatch):
    monkeypatch.setenv("CLOCHE_CA_FILE", "/nonexistent")
    with Client(server.url, ca_file=authority.pem) as client:
        assert client.tools.list() == client.tools.list() == []
        assert len(server.connections) == 1

        # It makes clients of its own.
        assert ClocheToolkit(sandbox=Sandbox("box", client=client), names=[]).get_tools() == []


def test_an_untrusted_certificate_is_not_tried_again(server):
    with Client(server.url) as client, pytest.raises(UnreachableError, match="not trusted"):
        client.tools.list()
    assert len(server.connections) == 1


def test_a_changed_file_counts_for_the_next_client(server, authority, tmp_path):
    file = tmp_path / "trusted.pem"
    file.write_bytes(Authority(tmp_path, "Another authority").pem.read_bytes())
    with Client(server.url, ca_file=file) as client, pytest.raises(UnreachableError):
        client.tools.list()

    file.write_bytes(authority.pem.read_bytes())
    with Client(server.url, ca_file=file) as client:
        assert client.tools.list() == []
