"""While `cloche cp` runs: its progress bar, and Ctrl-C."""

import os
import select
import signal
import socket
import threading
import time
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest
from cli.screen import HOST_PROMPT, Screen
from cli.support import files_in, make_files
from harness.probes import MIB
from harness.waiting import PATIENCE, eventually

SIZE = 8 * MIB
RELAY_BYTES_PER_SECOND = 16 * MIB
OLD = {"data/big": "old", "data/kept": "kept"}


@contextmanager
def stalling_relay(url):
    """Gives the URL of a slow relay that passes on half of SIZE each way, and no more."""
    node = urlsplit(url)

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection((node.hostname, node.port)) as far, suppress(OSError):
                other = {self.request: far, far: self.request}
                allowance = dict.fromkeys(other, SIZE // 2)
                while True:
                    end = select.select(list(other), [], [])[0][0]
                    if not (piece := end.recv(MIB)):
                        return
                    passed = piece[: allowance[end]]
                    time.sleep(len(passed) / RELAY_BYTES_PER_SECOND)
                    other[end].sendall(passed)
                    allowance[end] -= len(passed)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.fixture
def stalling(node, client):
    """A client whose transfers get stuck half-way."""
    with stalling_relay(node.api.url) as url:
        client.env["CLOCHE_URL"] = url
        yield client


@pytest.fixture(autouse=True)
def new_content(box, home):
    make_files(home, {"new/big": "n" * SIZE})
    box.output(f"mkdir new; truncate -s {SIZE} new/big")


@pytest.mark.parametrize("line", ["new {}:copy", "new/big {}:copy", "{}:new copy", "{}:new/big ."])
def test_a_terminal_gets_one_line_that_ends_at_100_percent(screen, box, line):
    screen.enter(f"cloche cp {line.format(box.id)}")
    screen.wait_for(r"\A.*\n(new|big) \[#+\] 100% +8\.0 MiB .*/s *\n" + HOST_PROMPT)


@pytest.mark.parametrize("columns", [40, 60])
def test_the_bar_fits_a_narrow_terminal(screen, box, home, columns):
    (home / "new").rename(home / "a-folder-with-quite-a-long-name")
    screen.resize(30, columns)
    screen.enter(f"cloche cp a-folder* {box.id}:")
    screen.wait_for(r"100%.*\n" + HOST_PROMPT)
    assert screen.text().count("%") == 1


def test_the_bar_moves_during_a_slow_copy(stalling, box):
    with Screen(stalling) as screen:
        screen.enter(f"cloche cp {box.id}:new/big .")
        screen.wait_for(r"^big \[#+ +\] +[1-5]\d%")


def test_quiet_shows_nothing_on_a_terminal(screen, box):
    screen.enter(f"cloche cp --quiet new {box.id}:copy")
    screen.wait_for(r"\A.*\n" + HOST_PROMPT)
    assert box.output("ls copy") == "big\n"


def test_a_pipe_gets_a_bar_only_on_request(client, box):
    assert client.output("cp", "new", f"{box.id}:copy") == ""

    result = client.run("cp", "--progress", "new", f"{box.id}:copy")
    assert (result.returncode, result.stdout) == (0, b"")
    assert b"100%" in result.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)
@pytest.mark.parametrize("source", ["new/big", "new/."])
def test_an_interrupted_pull_leaves_the_old_content_and_no_draft(stalling, box, home, source, how):
    make_files(home / "local", OLD)
    with stalling.job("cp", f"{box.id}:{source}", "local/data") as process:
        eventually(lambda: any(path.stat().st_size > MIB for path in home.glob("local/**/*")))
        os.killpg(process.pid, how)
        assert process.wait(PATIENCE) == -how
        assert process.stderr.read() == b""

    assert files_in(home / "local") == OLD
    assert list(home.rglob(".cloche-*")) == []


@pytest.mark.parametrize("source", ["new/big", "new/."])
def test_an_interrupted_push_leaves_the_old_content_and_no_draft(stalling, box, source):
    box.output("rm -r new; mkdir data; printf old >data/big")
    with stalling.job("cp", source, f"{box.id}:data") as process:
        eventually(lambda: box.exec("find . -size +1M")["stdout"])
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT

    eventually(lambda: box.exec("find .")["stdout"].split() == [".", "./data", "./data/big"])
    assert box.output("cat data/big") == "old"
