"""What the tests of the Python SDK share."""

from cloche import Sandbox
from harness.waiting import eventually

# It says when it has started, and then waits for ever.
SLEEPER = "echo up; exec sleep 3000"


def live_ids(node):
    return [record["id"] for record in node.api.all("sandboxes")]


def until_sleepers(sandbox_id, count):
    box = Sandbox(sandbox_id)
    with box.client:
        probe = "cat /proc/[0-9]*/comm 2>/dev/null"
        eventually(lambda: box.exec(probe).stdout.split().count("sleep") == count)
