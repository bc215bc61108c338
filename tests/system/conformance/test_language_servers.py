"""Language servers that a sandbox has are listed, started and relayed."""

import http.client
import json
import subprocess
import sys
import tarfile
import zlib

import pytest
from harness.probes import count_processes
from harness.upgrades import (
    UPGRADE_TO_TCP,
    UPGRADE_TO_WEBSOCKET,
    Stream,
    receive,
    receive_bytes,
    websocket,
)
from harness.waiting import eventually
from websockets.exceptions import ConnectionClosedError

# What it needs for a go-to-definition. All is pure Python, so the host's version does not matter.
PYLSP = [
    "python-lsp-server==1.15.0",
    "docstring-to-markdown==0.17",
    "importlib-metadata==10.2.0",
    "jedi==0.20.2",
    "lazy-importer==0.1.0",
    "parso==0.8.8",
    "pluggy==1.7.0",
    "python-lsp-jsonrpc==1.1.2",
    "typing-extensions==4.16.0",
    "zipp==4.1.2",
]


@pytest.fixture(scope="session")
def pylsp_archive(site, scratch):
    kept = site.cache / f"pylsp-{zlib.crc32(' '.join(PYLSP).encode()):08x}.tar"
    if not kept.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", scratch / "pylsp", *PYLSP], check=True)

        # Stubs for other people's packages are most of its files.
        def without_stubs(entry):
            return (
                None if "/typeshed/stubs/" in entry.name or "django-stubs" in entry.name else entry
            )

        kept.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(kept.with_suffix(".part"), "w") as archive:
            archive.add(scratch / "pylsp", ".", filter=without_stubs)
        kept.with_suffix(".part").rename(kept)
    return kept.read_bytes()


def install(box, name, script):

    box.put(f"/usr/local/bin/{name}", f"#!/bin/sh\n{script}\n".encode(), mode="755").ok()


def installed(box):
    listing = box.api.request("GET", f"{box.path}/language-servers").ok()
    return {server["name"]: server["languages"] for server in listing["language_servers"]}


class Editor:
    def __init__(self, stream):
        self.stream = stream

    def notify(self, method, params, **fields):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self.stream.send(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def ask(self, method, params):
        self.notify(method, params, id=method)
        while True:
            size = int(http.client.parse_headers(self.stream.reader)["Content-Length"])
            message = json.loads(self.stream.read(size))
            if message.get("id") == method:
                assert "error" not in message, message
                return message["result"]


@pytest.mark.targets("namespace-root", "namespace-user", "microvm-root")
def test_pylsp_finds_a_definition_in_another_file(box, pylsp_archive):
    box.push("/opt/pylsp", pylsp_archive).ok()
    install(box, "pylsp", "PYTHONPATH=/opt/pylsp exec python3 -m pylsp")
    source = "from shapes import area\n\narea(2)\n"
    box.put("/work/main.py", source.encode()).ok()
    box.put("/work/shapes.py", b"PI = 3\n\n\ndef area(radius):\n    return PI * radius**2\n").ok()

    with Stream(box.api, f"{box.path}/language-servers/python") as stream:
        editor = Editor(stream)
        server = editor.ask("initialize", {"rootUri": "file:///work", "capabilities": {}})
        assert server["serverInfo"]["name"] == "pylsp"
        editor.notify("initialized", {})

        place = {
            "textDocument": {"uri": "file:///work/main.py"},
            "position": {"line": 2, "character": 1},
        }
        (definition,) = editor.ask("textDocument/definition", place)

    assert definition["uri"] == "file:///work/shapes.py"
    assert definition["range"]["start"] == {"line": 3, "character": 4}


def test_a_server_is_listed_once_the_sandbox_has_it(box):
    assert installed(box) == {}
    for name in ("gopls", "go"):
        for upgrade in (UPGRADE_TO_TCP, UPGRADE_TO_WEBSOCKET):
            reply = box.api.request("GET", f"{box.path}/language-servers/{name}", headers=upgrade)
            assert "gopls" in reply.refused(422, "unsupported")

    install(box, "gopls", "exec cat")
    assert installed(box) == {"gopls": ["go"]}


def test_only_stdout_is_relayed_and_hanging_up_kills_the_server(box):
    install(box, "gopls", "echo noise >&2; pwd; head -c 4; exec sleep 3000")
    route = f"{box.path}/language-servers/gopls?cwd=/usr"
    with websocket(box.api, route) as connection:
        connection.send(b"ping")
        assert receive_bytes(connection, 9) == b"/usr\nping"
        eventually(lambda: count_processes(box, "sleep") == 1)
        connection.close_socket()
    eventually(lambda: count_processes(box, "sleep") == 0)


def test_a_server_that_fails_closes_the_socket_with_its_complaint(box):
    install(box, "gopls", "echo no module here >&2; exit 3")
    with (
        websocket(box.api, f"{box.path}/language-servers/go") as connection,
        pytest.raises(ConnectionClosedError, match="code 3: no module here"),
    ):
        receive(connection)
