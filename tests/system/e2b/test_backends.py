"""The other modules use `namespace`. Here the same calls go to the other backends."""

import pytest
from harness.engines import Podman
from harness.thoroughness import only_if_thorough
from harness.waiting import eventually

from .nodes import E2bNode
from .support import output, read_until, route_to, start_app, traffic


def check_each_area(e2b, node, box):
    box.files.make_dir("in")
    watcher = box.files.watch_dir("in")
    box.files.write("in/note", "größe")
    assert eventually(watcher.get_new_events)[0].name == "note"
    assert output(box, "whoami; stat -c %U in/note; cat in/note") == "user\nuser\ngröße"

    terminal = box.pty.create(e2b.PtySize(rows=24, cols=80))
    box.pty.send_stdin(terminal.pid, b"stty size\n")
    read_until(terminal, "24 80")

    headers = route_to(box, start_app(box)) | traffic(box)
    assert node.request("GET", "/static/app.js", headers=headers).body == b"start()"

    (metrics,) = box.get_metrics()
    assert 0 < metrics.mem_used < metrics.mem_total


def test_a_microvm_serves_each_area(e2b, node, vm):
    """test_pausing.py runs code in one."""
    check_each_area(e2b, node, e2b.Sandbox.create(vm))


@only_if_thorough
class TestWithAnEngine:
    @pytest.fixture
    def node(self, site, home):
        with Podman(home / "podman") as engine:
            node = E2bNode(site, home / "node", backend="container")
            node.config["plugins"]["container"] = {"socket": str(engine.socket)}
            with node:
                node.prepare(backend="container")
                yield node

    def test_a_container_serves_each_area(self, e2b, node, notebook):
        assert node.api.get("sandboxes", notebook.sandbox_id).ok()["backend"] == "container"
        check_each_area(e2b, node, notebook)
        assert notebook.run_code("open('in/note').read()").text == "größe"
