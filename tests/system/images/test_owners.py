"""The owners of an image's files, for a node of each kind of user."""

import pytest
from harness import oci
from harness.archives import file
from harness.machines import plain_node
from images import rich
from images.rich import stat
from images.support import folder_of, image_cli, leftovers, new_image, refusal

on_each_user = pytest.mark.parametrize(
    "target", ["namespace-root", "namespace-subuids", "namespace-user"]
)


def owned_image():
    return new_image(rich.attributes())


def test_with_one_uid_all_is_roots(lone_node_for):
    api = lone_node_for("namespace-user").api
    oci.load(api, "owned", owned_image())
    with api.create(image="owned") as box:
        assert set(stat(box, "%u:%g", ["/owned/private", "/owned/highest"]).values()) == {"0:0"}
        assert box.output("cat /owned/private /modes/none") == "mineunread"


@on_each_user
def test_rm_and_prune_remove_the_files_of_every_owner(lone_node_for, target):
    node = lone_node_for(target)
    replaced, removed = owned_image(), owned_image()
    oci.load(node.api, "owned", replaced)
    oci.load(node.api, "owned", removed)

    node.api.delete("images", "owned").ok(204)
    assert not folder_of(node, removed.digest).exists()
    assert replaced.digest in image_cli(node, "prune")["digests"]
    assert not folder_of(node, replaced.digest).exists()
    assert leftovers(node) == []


@on_each_user
def test_a_failed_import_leaves_the_files_of_no_owner(lone_node_for, target):
    image = new_image(rich.attributes(), oci.layer(file("../outside")))
    assert "layer 4 of 4" in refusal(lone_node_for(target), oci.archive(image))


@on_each_user
def test_a_checkpoint_outlasts_its_image(lone_node_for, target):
    node = lone_node_for(target)
    image = owned_image()
    paths = ["/owned", "/owned/private", "/owned/link", "/modes/setuid", "/modes/closed"]

    def observe(box):
        return stat(box, "%u:%g %a %Y", paths), box.output("cat /mark /work/note /modes/none")

    oci.load(node.api, "doomed", image)
    with node.api.create(image="doomed") as box:
        box.put("note", b"saved").ok()
        before = observe(box)
        checkpoint = box.checkpoint()["id"]
    node.api.delete("images", "doomed").ok(204)
    assert not folder_of(node, image.digest).exists()

    with node.api.create(checkpoint=checkpoint) as branch:
        assert observe(branch) == before
    node.api.delete("checkpoints", checkpoint).ok(204)


def test_an_image_that_a_checkpoint_brought_back_is_whole(lone_node_for):
    node = lone_node_for("namespace-root")
    image = new_image(*rich.rich_image().layers)
    oci.load(node.api, "doomed", image)
    with node.api.create(image="doomed") as box:
        checkpoint = box.checkpoint()["id"]
    node.api.delete("images", "doomed").ok(204)
    assert not folder_of(node, image.digest).exists()

    with node.api.create(checkpoint=checkpoint) as branch:
        assert stat(branch, "%u:%g", rich.OWNERS) == rich.OWNERS
        assert stat(branch, "%a", rich.MODES) == rich.MODES
        found = branch.exec(
            "stat -c %h /links/first; xattr /xattrs/file user.note; echo;"
            "xattr /xattrs/capable security.capability"
        )
        assert found["stdout"].split() == ["3", "00ff", rich.CAPABILITY.hex()]
    node.api.delete("checkpoints", checkpoint).ok(204)


def test_memory_resumes_only_on_the_very_file_that_it_had(fresh, home):
    image = new_image()
    oci.load(fresh.api, "again", image)
    with fresh.api.create(image="again", backend="microvm") as box:
        checkpoint = box.checkpoint()["id"]

    def import_anew(node):
        fresh.stop()  # A VMM that was started ahead holds the image.
        fresh.start()
        fresh.api.delete("images", "again").ok(204)
        assert not oci.load(node.api, "again", image)["reused"]

    def branch():
        with fresh.api.create(checkpoint=checkpoint) as copy:
            return copy.output("cat /mark")

    with plain_node(fresh.site, home / "other") as other:
        import_anew(other)
    assert "image rm" in fresh.api.try_create(checkpoint=checkpoint).refused(409, "conflict")

    import_anew(fresh)
    assert branch() == image.mark
