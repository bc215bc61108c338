"""A program's sandboxes outlast the node, and its objects go on working."""

import signal

import httpx
import pytest

from .nodes import E2bNode
from .support import listed_ids, output, read_until, start_app, traffic


@pytest.fixture
def node(site, home):
    with E2bNode(site, home) as running:
        yield running


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_all_but_a_watcher_survives(e2b, interpreter, node, how):
    box = interpreter.Sandbox.create(metadata={"job": "long"}, envs={"COLOUR": "teal"})
    box.files.write("note", "kept")
    box.run_code("x = 42")
    app = box.get_host(start_app(box))
    echo = box.commands.run("cat", background=True, stdin=True, timeout=0)
    watcher = box.files.watch_dir("/tmp")
    url, info = box.download_url("note"), box.get_info()

    status = node.stop(how)
    assert status == (0 if how == signal.SIGTERM else -how), node.log()
    node.start()

    assert box.get_info() == info
    assert listed_ids(e2b.Sandbox.list()) == [box.sandbox_id]
    assert output(box, "whoami; echo $COLOUR") == "user\nteal\n"
    assert box.run_code("x").text == "42"
    assert httpx.get(url, trust_env=False).text == "kept"
    assert node.request("GET", "/", headers={"Host": app} | traffic(box)).status == 200

    assert ["-l", "-c", "cat"] in [process.args for process in box.commands.list()]
    joined = box.commands.connect(echo.pid)
    joined.send_stdin("still here\n")
    assert read_until(joined, "\n") == "still here\n"

    with pytest.raises(e2b.NotFoundException):
        watcher.get_new_events()
