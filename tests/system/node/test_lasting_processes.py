"""Processes, sessions, terminals and previews outlive `cloche serve`."""

import signal
from urllib.parse import urlsplit

import pytest
from harness.machines import plain_node
from harness.previews import preview, start_app
from harness.processes import list_processes, open_session, start
from harness.terminals import open_terminal


@pytest.mark.parametrize("backend", ["namespace", "microvm"])
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_the_next_node_goes_on_where_this_one_stopped(site, home, backend, how):
    with plain_node(site, home) as node:
        box = node.api.create(backend=backend)
        cat, session, terminal = start(box, ["cat"]), open_session(box), open_terminal(box)
        session.output("cd /usr; kept=session")
        before = list_processes(box)

        with cat.attach() as output, terminal.join() as screen:
            cat.write(b"one\n").ok()
            assert output.read_line() == "one"
            screen.type("kept=terminal; echo $((6 * 7))\r")
            screen.expect("42")
            assert node.stop(how) == (0 if how == signal.SIGTERM else -how)

        node.start()
        box.api = node.api
        assert list_processes(box) == before
        assert session.output("echo $PWD $kept") == "/usr session\n"

        with cat.attach(offset=output.next_offset) as output:
            cat.write(b"one\ntwo\n", offset=0).ok()
            assert output.read_line() == "two"
        with terminal.join(offset=screen.next_offset) as screen:
            screen.type("echo same-$kept\r")
            screen.expect("same-terminal")


def test_the_next_node_honours_a_preview(site, home):
    with plain_node(site, home) as node:
        box = node.api.create()
        visitor = preview(box, start_app(box))
        node.stop()
        node.start()

        visitor.port = urlsplit(node.api.url).port
        assert visitor.request("GET", "/static/app.js").body == b"start()"
