"""A hibernated sandbox has no machine, and the next call finds it as it was."""

import pytest
from harness.api import Api, Sandbox
from harness.host import is_alive
from harness.snapshots import IDENTITY, Counter, cleared, let_pass, vmm_of  # noqa: F401
from harness.waiting import eventually

pytestmark = pytest.mark.usefixtures("cleared")


@pytest.mark.core
@pytest.mark.backend("microvm")
def test_a_running_counter_goes_on_after_a_wake(node, box):
    own = Sandbox(Api(node.api.url, box.record["token"]), box.record)
    counter = Counter(own)
    before = counter.report(own, 41)
    own.output("echo unsynced >note")
    vmm = vmm_of(node, box)

    assert own.hibernate()["state"] == "hibernated"
    eventually(lambda: not is_alive(vmm))
    let_pass(1.2)  # A clock that stood still is now too slow.

    after = counter.report(own, 1)
    assert after["count"] == 42
    assert [after[name] for name in IDENTITY] == [before[name] for name in IDENTITY]
    assert after["entropy"] != before["entropy"]
    assert (own.state(), own.output("cat note")) == ("running", "unsynced\n")


@pytest.mark.backend("namespace", "container")
def test_what_needs_memory_is_refused_and_the_sandbox_runs_on(node, box, target):
    replies = [
        box.post("hibernate"),
        box.post("fork", contents="memory"),
        box.post("checkpoints", contents="memory"),
        box.post("templates", name="refused", contents="memory"),
        node.api.try_create(hibernate_after_seconds=60),
    ]
    for reply in replies:
        assert target.backend in reply.refused(422, "unsupported")

    assert box.output("echo here") == "here\n"
    assert [record["id"] for record in node.api.all("sandboxes")] == [box.id]
    assert node.api.all("checkpoints") == node.api.all("templates") == []
