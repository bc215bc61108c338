"""No entry of a layer reaches the host. Each aims at a folder that the test has made."""

import os
import re

import pytest
from harness import oci
from harness.archives import file, folder, hard_link, symlink
from images.support import folder_of, new_image, new_name, refusal

UP = "../" * 12


def state_of(place):
    """Any change to a file, or a new link to it, changes its ctime."""
    return {path: path.lstat().st_ctime_ns for path in (place, *place.rglob("*"))}


@pytest.fixture
def outside(home):
    (home / "canary").write_text("host")
    before = state_of(home)
    yield str(home)
    assert state_of(home) == before


def archive_of(*entries):
    return oci.archive(oci.Image(oci.layer(*entries)))


def read_in(node, path, *layers):
    name = oci.load(node.api, new_name(), new_image(*layers))["name"]
    with node.api.create(image=name) as box:
        return box.output(["cat", path])


@pytest.mark.parametrize("name", ["canary", "new", ".wh.canary", ".wh..wh..opq"])
@pytest.mark.parametrize("start", ["", "inner/"])
def test_a_name_that_climbs_out_is_refused(node, outside, start, name):
    data = archive_of(file(f"{start}{UP}{outside}/{name}", b"image"))
    assert "leads outside the image" in refusal(node, data)


def test_an_absolute_name_is_within_the_image(node, outside):
    path = f"{outside}/canary"
    assert read_in(node, path, oci.layer(file(path, b"image"))) == "image"


@pytest.mark.parametrize("start", ["", UP], ids=["absolute", "climbing"])
def test_a_write_through_a_link_stays_within_the_image(node, outside, start):
    door = oci.layer(folder(outside), symlink("door", start + outside))
    through = oci.layer(file("door/canary", b"image"))
    assert read_in(node, f"{outside}/canary", door, through) == "image"


@pytest.mark.parametrize("name", ["canary", "new/file", ".wh..wh..opq"])
def test_a_link_to_a_folder_that_only_the_host_has_leads_nowhere(node, outside, name):
    data = archive_of(symlink("door", outside), file(f"door/{name}", b"image"))
    assert "/door" in refusal(node, data)


def test_a_whiteout_through_a_link_hides_only_the_images_file(node, outside):
    below = oci.layer(file(f"{outside}/canary"), symlink("door", outside))
    name = oci.load(node.api, new_name(), new_image(below, oci.layer(file("door/.wh.canary"))))
    with node.api.create(image=name["name"]) as box:
        assert box.output(["ls", outside]) == ""


def test_a_file_replaces_a_link_and_not_its_target(node, outside):
    link = oci.layer(symlink("door", f"{outside}/canary"))
    assert read_in(node, "/door", link, oci.layer(file("door", b"image", 0o777))) == "image"


def test_a_links_owner_and_time_are_not_its_targets(node, outside):
    link = oci.having(symlink("door", f"{outside}/canary"), uid=7, xattrs={"user.a": b"b"})
    assert read_in(node, "/file", oci.layer(link, file("file", b"image"))) == "image"


@pytest.mark.parametrize("start", ["{}", UP + "{}", "door", "/proc/self/root{}"])
def test_a_hard_link_to_a_file_of_the_host_is_refused(node, outside, start):
    entries = symlink("door", outside), hard_link("copy", f"{start.format(outside)}/canary")
    assert re.search("link|leads outside", refusal(node, archive_of(*entries)))


@pytest.mark.parametrize("name", [".wh.", ".wh..", ".wh..."])
def test_a_whiteout_of_no_file_is_refused(node, name):
    assert "names no file" in refusal(node, archive_of(file(name)))


def test_a_working_directory_is_made_within_the_image(node, outside):
    image = new_image(WorkingDir=f"{UP}{outside}/made")
    with node.api.create(image=oci.load(node.api, new_name(), image)["name"]) as box:
        assert box.output("pwd -P") == f"{outside}/made\n"


@pytest.mark.parametrize("member", [UP + "{}", "{}", "link"])
def test_a_manifest_cannot_name_a_file_of_the_host_as_a_layer(node, home, member):
    content = oci.layer(file("secret"))
    (home / "layer.tar").write_bytes(content)
    manifest = [{"Config": "config.json", "Layers": [member.format(home / "layer.tar")]}]
    data = oci.layer(
        file("config.json", oci.Image(content).config),
        file("manifest.json", oci.encode(manifest)),
        symlink("link", str(home / "layer.tar")),
    )
    assert "the image lacks" in refusal(node, data)


def test_an_images_attributes_do_not_steer_a_sandboxes_overlay(node):
    steering = {f"{space}.overlay.redirect": b"/bin" for space in ("user", "trusted")}
    image = new_image(oci.layer(oci.having(folder("steered"), steering | {"user.kept": b""})))
    oci.load(node.api, new_name(), image)
    assert os.listxattr(folder_of(node, image.digest) / "rootfs/steered") == ["user.kept"]


def test_no_other_user_of_the_host_can_reach_an_images_set_id_programs(node):
    image = new_image(oci.layer(file("setuid", mode=0o4755)))
    oci.load(node.api, new_name(), image)
    assert folder_of(node, image.digest).stat().st_mode & 0o077 == 0
