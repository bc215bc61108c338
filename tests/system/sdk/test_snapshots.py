"""Forks, checkpoints, templates, hibernation and volumes."""

from harness.api import Sandbox
from sdk.results import column, holds, normal


def test_a_fork_gives_each_child_its_own(sdk, node, own_box, labels):
    own_box.put("note", b"inherited\n").ok()
    children = [{"env": {"WHO": who}, "labels": {"who": who}} for who in ("one", "two")]
    fork = sdk.call("forkSandbox", own_box, children=children, contents="disk", ttl_seconds=0)
    assert fork["contents"] == "disk"

    for who, record in zip(("one", "two"), fork["sandboxes"], strict=True):
        child = Sandbox(node.api, record)
        assert holds(record, parent_id=own_box.id, labels=labels | {"who": who}, expires_at=None)
        assert record.pop("token")
        assert record == normal(child.current())
        assert child.output("cat note; echo $WHO") == f"inherited\n{who}\n"


def test_a_checkpoint_is_taken_branched_from_and_deleted(sdk, both, node, own_box, labels, name):
    awkward = f"{name} a/b?c#d%41+é"
    own_box.put("note", b"saved").ok()
    taken = sdk.call("createCheckpoint", own_box, name=awkward, contents="disk", ttl_seconds=600)

    assert holds(taken, name=awkward, contents="disk", sandbox_id=own_box.id, labels=labels)
    assert taken["expires_at"] > taken["created_at"]
    assert both.call("getCheckpoint", name=awkward) == taken
    assert both.call("listCheckpoints", sandbox_id=own_box.id, labels=labels) == [taken]

    branch = sdk.call("createSandbox", checkpoint=awkward, labels=labels)
    assert branch["checkpoint_id"] == taken["id"]
    assert Sandbox(node.api, branch).get("note").body == b"saved"

    assert sdk.call("deleteCheckpoint", name=taken["id"]) is None
    assert both.call("listCheckpoints", labels=labels) is None


def test_a_template_is_made_used_and_deleted(sdk, both, own_box, labels, name):
    made = sdk.call("createTemplate", own_box, name=name, contents="disk")
    assert both.call("getTemplate", name=name) == made
    assert made in both.call("listTemplates")
    assert sdk.call("createSandbox", template=name, labels=labels)["template"] == name

    assert sdk.call("deleteTemplate", name=name) is None
    assert both.fail("getTemplate", name=name)["code"] == "not_found"


def test_a_volume_is_made_attached_and_deleted(sdk, both, node, labels, name):
    made = sdk.call("createVolume", name=name, size_mb=16)
    assert holds(made, name=name, size_mb=16)
    assert made in both.call("listVolumes")

    volumes = [{"name": name, "path": "/data", "read_only": True}]
    reader = Sandbox(node.api, sdk.call("createSandbox", volumes=volumes, labels=labels))
    assert reader.record["volumes"] == volumes
    assert both.call("getVolume", name=name)["readers"] == [reader.id]
    assert both.fail("deleteVolume", name=name)["code"] == "conflict"

    reader.remove()
    assert sdk.call("deleteVolume", name=name) is None
    assert name not in column(both.call("listVolumes"), "name")


def test_a_microvm_is_chosen_forked_with_its_memory_and_hibernated(sdk, both, node, labels):
    spec = {"backend": "microvm", "labels": labels, "hibernate_after_seconds": 3600}
    vm = Sandbox(node.api, sdk.call("createSandbox", **spec, min_isolation="emulated-vm"))
    assert holds(vm.record, **spec, isolation="emulated-vm")

    fork = sdk.call("forkSandbox", vm, count=1)
    assert fork["contents"] == "memory" and fork["pause_ms"] > 0
    (child,) = (Sandbox(node.api, record) for record in fork["sandboxes"])

    asleep = sdk.call("hibernateSandbox", child)
    assert asleep["state"] == "hibernated"
    assert asleep == both.call("getSandbox", child)
