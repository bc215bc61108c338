"""A volume outlives its sandboxes, on whichever backend they run."""

import pytest
from harness.probes import stat_line
from harness.snapshots import cleared, using  # noqa: F401

pytestmark = pytest.mark.usefixtures("cleared")

FILL = """
cd /data; mkdir folder; echo text >folder/file; ln folder/file link; ln -s /etc/issue outside
chmod 751 folder; chmod 400 link; echo odd >$'a\\n\\xff'; touch -d @1000000000 link
"""
DESCRIBE = """
cd /data; stat -c '%n %a' . folder; stat -c '%n %a %h %Y %u' link; readlink outside; cat link a?*
"""


@pytest.mark.core
def test_what_a_writer_never_synced_is_there_for_readers_who_cannot_change_it(node):
    node.api.create_volume("shared")
    writer = node.api.create(volumes=[using("shared")])
    assert writer.output(stat_line("%m", "/data")) == "1777\n"
    writer.output("echo unsynced >/data/note")
    writer.remove()

    places = ("/data", "/work/deep/place")
    readers = [node.api.create(volumes=[using("shared", place, True)]) for place in places]
    for reader, place in zip(readers, places, strict=True):
        result = reader.exec(f"cat {place}/note; touch {place}/new")
        assert result["stdout"] == "unsynced\n"
        assert "Read-only file system" in result["stderr"]


def test_a_size_is_given_or_refused(node, abilities):
    assert node.api.create_volume("small", size_mb=16)["size_mb"] == 16
    if not abilities["bounded_volumes"]:
        node.api.try_create(volumes=[using("small")]).refused(422, "unsupported")
        node.api.create_volume("any")
        assert "volume_size_mb" in node.api.create(volumes=[using("any")]).record["unenforced"]
        return

    box = node.api.create(volumes=[using("small")])
    assert "volume_size_mb" not in box.record.get("unenforced", [])
    box.output("fallocate -l 8M /data/fits")
    assert "No space left" in box.exec("fallocate -l 9M /data/more")["stderr"]
    assert box.output("rm /data/{fits,more}; echo room | tee /data/note") == "room\n"


def test_a_readers_fork_reads_too_and_a_writer_cannot_fork(node):
    node.api.create_volume("shared")
    with node.api.create(volumes=[using("shared")]) as writer:
        writer.output("echo text >/data/note")
        assert "writes to a volume" in writer.post("fork").refused(409, "conflict")

    parent = node.api.create(volumes=[using("shared", read_only=True)])
    (child,) = parent.fork()
    parent.remove()
    assert child.record["volumes"] == parent.record["volumes"]
    assert child.exec("cat /data/note; rm /data/note; find /data/note")["stdout"].split() == [
        "text",
        "/data/note",
    ]
    assert node.api.get("volumes", "shared").ok()["readers"] == [child.id]


# One has an ext4 file on each side, and the other a plain folder on one.
@pytest.mark.targets("namespace-root", "namespace-user")
def test_a_volume_moves_between_backends_and_back(node):
    node.api.create_volume("moving")
    with node.api.create(volumes=[using("moving")]) as first:
        first.output(["bash", "-ec", FILL])
        description = first.output(DESCRIBE)

    with node.api.create(backend="microvm", volumes=[using("moving")]) as second:
        assert second.output(DESCRIBE) == description
        second.output("rm /data/outside; echo from a VM >/data/added")

    third = node.api.create(volumes=[using("moving", read_only=True)])
    assert third.output("cat /data/{added,link}; find /data -type l") == "from a VM\ntext\n"
