"""Limits of an image's archive. Those that the operator sets are in images/test_bounds.py."""

import json

import pytest
from harness import oci
from harness.archives import file, pack, symlink
from harness.thoroughness import only_if_thorough
from images.support import lone_node, new_name
from limits.support import MIB, TOO_LARGE, check_pair, each

UNAVAILABLE = (422, "image_unavailable")


@pytest.fixture(scope="module")
def node(site, scratch):
    with lone_node(site, scratch / "limits-images") as running:
        yield running


def small_image(layers=1, **fields):
    """No node has seen it."""
    return oci.Image(*(oci.layer(oci.having(file(new_name()), **fields)) for _ in range(layers)))


def with_index_of(size):
    bundle = oci.layout(small_image())
    return oci.as_tar(bundle | {"index.json": bundle["index.json"].ljust(size)})


def with_indexes(count):
    """The layout's own counts."""
    image = small_image()
    for _ in range(count - 1):
        image = oci.Index(image)
    return oci.archive(image)


def with_links(count):
    bundle = oci.saved({"linked:1": small_image()})
    (entry,) = json.loads(bundle["manifest.json"])
    bundle["manifest.json"] = oci.encode([entry | {"Layers": ["0"]}])

    names = [*map(str, range(count)), *entry["Layers"]]
    links = map(symlink, names, names[1:])
    return pack(*links, *(file(name, data) for name, data in bundle.items()))


def with_members(count):
    bundle = oci.layout(small_image())
    return oci.as_tar(bundle | dict.fromkeys(map(str, range(count - len(bundle))), b""))


ARCHIVES = {
    "layers": (256, lambda count: oci.archive(small_image(count))),
    "document": (4 * MIB, with_index_of),
    "indexes": (4, with_indexes),
    "links": (4, with_links),
    "uid": (65_535, lambda uid: oci.archive(small_image(uid=uid))),
    "members": pytest.param((100_000, with_members), marks=only_if_thorough),
}


@each(ARCHIVES)
def test_an_archive(node, row):
    limit, data_of = row
    check_pair(lambda size: oci.try_load(node.api, new_name(), data_of(size)), limit, UNAVAILABLE)


def test_its_hosts_file(node):
    for size, is_kept in [(MIB, True), (MIB + 1, False)]:
        name, hosts = new_name(), b"127.0.0.1 own\n".rjust(size, b"\n")
        oci.load(node.api, name, oci.marked(name, oci.layer(file("etc/hosts", hosts))))
        with node.api.create(image=name) as box:
            assert (b"127.0.0.1 own\n" in box.get("/etc/hosts").body) == is_kept


def test_a_chores_report(node):
    """The complaint names the image's architecture, and is measured as JSON."""

    def load_for(size):
        image = oci.Image(oci.layer(file(new_name())), architecture="x" * size)
        return oci.try_load(node.api, new_name(), oci.archive(image))

    least = load_for(1).ok(422)["error"]
    room = MIB - len(json.dumps(least, separators=(",", ":"))) + 1
    assert "x" * room in load_for(room).refused(*UNAVAILABLE)
    assert str(MIB) in load_for(room + 1).refused(*TOO_LARGE)
