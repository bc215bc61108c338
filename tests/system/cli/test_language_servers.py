"""`cloche lsp`, with scripts in the place of a language server."""

from harness.probes import count_processes
from harness.waiting import PATIENCE, eventually


def install_gopls(box, script):
    box.put("/usr/local/bin/gopls", f"#!/bin/sh\n{script}\n".encode(), mode="755").ok()


def test_without_a_name_it_lists_what_the_sandbox_has(client, box):
    install_gopls(box, "exec cat")
    assert client.output("lsp", box.id).splitlines()[1].split()[:2] == ["gopls", "go"]
    assert [one["name"] for one in client.json("lsp", box.id)["language_servers"]] == ["gopls"]


def test_it_relays_both_ways_until_stdin_ends(client, box):
    install_gopls(box, "pwd; exec cat")
    message = "Content-Length: 2\r\n\r\n{}"
    output = client.output("lsp", box.id, "go", "--cwd", "/usr", stdin=message.encode())
    assert output == f"/usr\n{message}"


def test_killing_it_kills_the_server(client, box):
    install_gopls(box, "echo ready; exec sleep 1000")
    with client.started("lsp", box.id, "go") as process:
        eventually(lambda: count_processes(box, "sleep") == 1)
        process.kill()
    eventually(lambda: count_processes(box, "sleep") == 0, 20)


def test_a_server_that_fails_is_reported(client, box):
    install_gopls(box, "echo no module here >&2; exit 3")
    with client.job("lsp", box.id, "go") as process:
        assert process.wait(PATIENCE) != 0
        assert b"no module here" in process.stderr.read()


def test_a_missing_or_mistyped_server_is_named(client, box):
    assert "pylsp" in client.complaint(1, "lsp", box.id, "python")
    assert 'did you mean "python"' in client.complaint(1, "lsp", box.id, "pyhton")
