"""Listing, replacing, removing and pruning images, and who may."""

import pytest
from harness import oci
from harness.api import Api
from harness.host import jail_folders
from harness.machines import plain_node
from harness.waiting import eventually
from images.support import (
    complaint,
    folder_of,
    image_cli,
    leaving_nothing,
    leftovers,
    lone_node,
    mark_of,
    new_image,
    new_name,
    try_import,
)


def remove(node, *names):
    result = node.cli("image", "rm", *names)
    assert result.returncode == 0, result.stderr


def test_ls_shows_named_unnamed_and_unbuilt_images(fresh):
    old, new = new_image(), new_image(Env=["A=b"], User="7", WorkingDir="/srv")
    oci.load(fresh.api, "app", old)
    oci.load(fresh.api, "app", new)

    listed = image_cli(fresh, "ls")
    assert listed == fresh.api.all("images")
    by_name = {record.get("name"): record for record in listed}
    assert by_name["base"] == {"name": "base", "origin": "recipe"}
    assert (by_name[None]["origin"], by_name[None]["digest"]) == ("unnamed", old.digest)
    assert by_name["app"] == fresh.api.get("images", "app").ok()
    assert by_name["app"]["config"] == {"env": {"A": "b"}, "user": "7", "workdir": "/srv"}

    rows = [line.split()[:3] for line in fresh.cli("image", "ls").stdout.decode().splitlines()]
    assert rows[0] == ["NAME", "ORIGIN", "DIGEST"]
    assert ["app", "named", new.digest[:19]] in rows
    assert ["-", "unnamed", old.digest] in rows


def test_a_replaced_image_serves_the_next_create_and_spares_running_sandboxes(node):
    old, new = new_image(), new_image()
    oci.load(node.api, "replaced", old)
    with node.api.create(image="replaced") as earlier:
        oci.load(node.api, "replaced", new)
        with node.api.create(image="replaced") as later:
            for box, image in ((earlier, old), (later, new)):
                assert box.current()["image_digest"] == image.digest
                assert box.output("cat /mark") == image.mark


def test_a_warm_sandbox_of_a_replaced_image_is_not_handed_out(site, home):
    old, new = new_image(), new_image()
    with lone_node(site, home) as first:
        oci.load(first.api, "app", old)

    pool = {"pools": [{"image": "app", "warm": 1}]}
    with plain_node(first.site, home / "pooled", pool=pool) as node:

        def is_served_warm():
            with node.api.create(image="app") as box:
                return box.record["source"] != "cold"

        eventually(is_served_warm)
        eventually(lambda: jail_folders(node.data_dir))
        oci.load(node.api, "app", new)
        assert mark_of(node, "app") == new.mark


def test_rm_removes_an_image_with_its_last_name(node):
    image = new_image()
    oci.load(node.api, "first", image)
    assert try_import(node, image.digest, name="example.com/second:1").ok(201)["reused"]

    remove(node, "first")
    node.api.try_create(image="first").refused(422, "image_unavailable")
    assert mark_of(node, "example.com/second:1") == image.mark

    remove(node, "example.com/second:1")
    node.api.get("images", image.digest).refused(404, "not_found")
    assert not folder_of(node, image.digest).exists()
    assert leftovers(node) == []


def test_rm_of_a_digest_needs_it_unnamed_and_unused(node):
    image = new_image()
    oci.load(node.api, "held", image)
    assert "a name leads" in node.api.delete("images", image.digest).refused(409, "conflict")

    with node.api.create(image="held") as box:
        remove(node, "held")
        assert "a sandbox uses it" in complaint(node, "rm", image.digest)
        assert box.output("cat /mark") == image.mark

    remove(node, image.digest)
    assert not folder_of(node, image.digest).exists()


def test_rm_goes_on_after_a_name_that_it_does_not_know(node):
    oci.load(node.api, "present", new_image())
    assert 'did you mean "present"' in complaint(node, "rm", "presnet", "present")
    node.api.get("images", "present").refused(404, "not_found")


def test_prune_takes_only_what_has_no_name_and_no_sandbox(fresh):
    idle, busy, named = new_image(), new_image(), new_image()
    oci.load(fresh.api, "app", idle)
    oci.load(fresh.api, "app", busy)
    with fresh.api.create(image="app") as box:
        oci.load(fresh.api, "app", named)
        pruned = image_cli(fresh, "prune")
        assert pruned["digests"] == [idle.digest]
        assert pruned["freed_bytes"] > len(oci.shell_layer())
        assert box.output("cat /mark") == busy.mark

    assert fresh.cli("image", "prune").stdout.startswith(b"removed 1 image, and freed ")
    kept = [image for image in (idle, busy, named) if folder_of(fresh, image.digest).exists()]
    assert (kept, leftovers(fresh)) == ([named], [])


def test_prune_spares_what_another_nodes_sandbox_uses(fresh, home):
    image = new_image()
    oci.load(fresh.api, "app", image)
    with plain_node(fresh.site, home / "other") as other:
        box = other.api.create(image="app")
        remove(fresh, "app")
        assert image_cli(fresh, "prune")["digests"] == []
        assert box.output("cat /mark") == image.mark


@pytest.mark.parametrize("query", ["", "?unnamed=false"])
def test_a_prune_must_say_what_it_means(node, query):
    reply = node.api.request("DELETE", f"/v1/images{query}")
    assert "unnamed" in reply.refused(400, "invalid_argument")


def test_only_the_admin_token_opens_the_routes_of_images(node):
    image = new_image()
    name = oci.load(node.api, new_name(), image)["name"]
    with node.api.create(image=name) as box, leaving_nothing(node):
        for request in [
            ("GET", "/v1/images"),
            ("POST", "/v1/images", {"source": image.digest, "name": "taken"}),
            ("DELETE", "/v1/images?unnamed=true"),
            ("GET", f"/v1/images/{name}"),
            ("PUT", f"/v1/images/{name}", oci.archive(oci.Image(oci.layer()))),
            ("DELETE", f"/v1/images/{name}"),
            ("POST", f"{box.path}/images", {"name": "taken"}),
        ]:
            Api(node.api.url, None).request(*request).refused(401, "unauthenticated")
            own = Api(node.api.url, box.record["token"])
            own.request(*request).refused(403, "permission_denied")
