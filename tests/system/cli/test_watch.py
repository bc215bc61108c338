"""`cloche watch`."""

import json
import os
import signal

from harness.waiting import PATIENCE


def test_it_prints_changes_as_they_happen_until_ctrl_c(client, box):
    box.output("mkdir deep; touch old")
    with client.started("watch", box.id, "--exclude", "*.log") as process:
        box.output("touch noise.log; mv old deep/new")
        assert process.stdout.readline() == b"renamed /work/old -> /work/deep/new\n"

        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
        assert process.stderr.read() == b""


def test_json_is_an_event_a_line_and_folders_can_be_left_out(client, box):
    box.output("mkdir -p top/deep")
    with client.started("watch", box.id, "top", "--json", "--no-recursive") as process:
        box.output("mkdir top/deep/unseen top/seen")
        event = json.loads(process.stdout.readline())
    assert (event["type"], event["path"]) == ("created", "/work/top/seen")


def test_it_fails_when_the_sandbox_is_deleted(client, box):
    with client.started("watch", box.id) as process:
        client.output("rm", box.id)
        assert process.wait(PATIENCE) == 1
        assert b"deleted" in process.stderr.read()


def test_a_missing_path_is_named(client, box):
    assert "/work/absent" in client.complaint(1, "watch", box.id, "absent")
