"""Arguments of another type than was meant either work, or are refused in plain words."""

import asyncio
import io
import math
from datetime import timedelta
from pathlib import Path

import pytest
from cloche import AsyncClient, AsyncSandbox, Client, InvalidArgumentError, Sandbox
from sdk_python.support import live_ids

MISTAKES = {
    "`url` must be": lambda _: Client(Path("api.sock")),
    "`timeout` must be": lambda _: Client(timeout="3"),
    "None is no limit": lambda box: box.with_options(timeout=math.inf),
    "`retries` must be": lambda _: Client(retries=None),
    "type Client, not AsyncClient": lambda _: Sandbox.create(client=AsyncClient()),
    "type AsyncClient, not Client": lambda box: asyncio.run(AsyncSandbox.create(client=box.client)),
    "must be text, not SandboxRecord": lambda box: Sandbox(box.record),
    "`labels` must be": lambda box: box.client.sandboxes.list(labels="a=b"),
    "at least one label": lambda box: box.client.sandboxes.delete(labels={}),
    "`exec_stream` takes bytes": lambda box: box.exec("cat", stdin=b"x"),
    "`ttl_seconds` cannot be sent": lambda box: box.set_lease(timedelta(hours=1)),
    "octal text": lambda box: box.files.write("x", "", mode=0o644),
    "not PosixPath": lambda box: box.files.write("x", Path("x")),
    "not dict": lambda box: box.files.write("x", {"a": 1}),
    'with "rb"': lambda box: box.files.write("x", io.StringIO("text")),
}


def test_a_mistake_is_named_and_leaves_nothing(node, box):
    for words, mistake in MISTAKES.items():
        with pytest.raises((TypeError, ValueError, InvalidArgumentError), match=words):
            mistake(box)

    assert live_ids(node) == [box.id]
    assert "x" not in [entry.name for entry in box.files.list()]


def test_a_path_object_will_do_for_text(box):
    script = Path("my tools/where")
    box.files.make_folder(script.parent)
    box.files.write(script, "#!/bin/sh\npwd", mode="755")

    assert box.exec(script).stdout == "/work\n"
    assert box.exec(["sh", Path(script.name)], cwd=script.parent).stdout == "/work/my tools\n"


def test_a_page_size_bounds_no_list(box):
    box.exec("touch a b c")
    assert [entry.name for entry in box.files.list(page_size=1)] == ["a", "b", "c"]
