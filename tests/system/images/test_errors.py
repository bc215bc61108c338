"""A bad image gets a clear error, and nothing of it stays."""

import re

import pytest
from harness import oci
from harness.archives import file, hard_link
from images.support import complaint, leaving_nothing, mark_of, new_image, refusal

SOUND = oci.layer(file("data", bytes(range(256)) * 64))


def changing(image, blob, content):
    """Its archive with other content under this blob's name, or with none."""
    bundle = oci.layout(image) | {oci.blob_name(blob): content}
    return oci.as_tar({name: data for name, data in bundle.items() if data is not None})


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def with_layer(blob):
    """Every digest is right but for that of the unpacked content."""
    return oci.archive(oci.Image(blob, compression="plain", diff_ids=[oci.digest_of(SOUND)]))


GZIP, ZSTD, PLAIN = (oci.Image(SOUND, compression=one) for one in ("gzip", "zstd", "plain"))
OTHER = oci.Image(oci.layer(file("other")))
FOREIGN = oci.Image(SOUND, architecture="arm64")
TWO_LAYERS = [oci.digest_of(SOUND)] * 2

BAD = {
    "corrupt layer": (changing(GZIP, GZIP.blobs[0], flipped(GZIP.blobs[0])), "layer 1.*corrupt"),
    "corrupt plain layer": (changing(PLAIN, SOUND, flipped(SOUND)), "layer 1.*corrupt"),
    "cut gzip": (with_layer(GZIP.blobs[0][:-40]), "layer 1.*corrupt"),
    "cut zstd": (with_layer(ZSTD.blobs[0][:-40]), "layer 1.*corrupt"),
    "cut layer": (oci.archive(oci.Image(SOUND[:4096])), "layer 1.*tar"),
    "layer of text": (oci.archive(oci.Image(b"words " * 200)), "layer 1.*tar"),
    "swapped layer": (
        changing(GZIP, GZIP.blobs[0], OTHER.blobs[0]),
        f"wrong digest.*should be {oci.digest_of(GZIP.blobs[0])}",
    ),
    "wrong diff_id": (with_layer(OTHER.blobs[0]), f"wrong digest.*should be {TWO_LAYERS[0]}"),
    "swapped config": (changing(GZIP, GZIP.config, OTHER.config), "wrong digest"),
    "swapped manifest": (changing(GZIP, GZIP.manifest, OTHER.manifest), "wrong digest"),
    "missing layer": (changing(GZIP, GZIP.blobs[0], None), "lacks its layer 1"),
    "missing config": (changing(GZIP, GZIP.config, None), f"lacks.*{oci.blob_name(GZIP.config)}"),
    "too few layers": (oci.archive(oci.Image(SOUND, diff_ids=TWO_LAYERS)), "1 layers.*and 2"),
    "link to nothing": (oci.archive(oci.Image(oci.layer(hard_link("a", "absent")))), '"absent"'),
    "architecture": (oci.archive(FOREIGN), "linux/arm64.*linux/amd64"),
    "saved architecture": (oci.as_tar(oci.saved({"a:1": FOREIGN})), "linux/arm64.*linux/amd64"),
    "cut archive": (oci.archive(PLAIN)[:12000], "not a whole tar archive"),
    "cut compressed archive": (oci.zstd(oci.archive(PLAIN))[:-40], "corrupt"),
    "text": (b"words " * 200, "not a whole tar archive"),
    "nothing": (b"", "tar archive|neither"),
    "root file system": (SOUND, "neither an OCI layout nor"),
    "bad index": (oci.as_tar({"index.json": b"{"}), "index.json is malformed"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_upload(node, case):
    data, pattern = BAD[case]
    assert re.search(pattern, refusal(node, data))


@pytest.mark.parametrize("case", ["corrupt layer", "missing layer", "architecture", "cut archive"])
def test_a_bad_file(node, home, case):
    data, pattern = BAD[case]
    (home / "image.tar").write_bytes(data)
    with leaving_nothing(node):
        assert re.search(pattern, complaint(node, "import", home / "image.tar", "--name", "bad"))


def test_a_failed_import_keeps_the_old_image_and_does_not_hinder_a_sound_one(node):
    old, new = new_image(), new_image()
    oci.load(node.api, "kept", old)

    spoilt = changing(new, new.blobs[-1], flipped(new.blobs[-1]))
    oci.try_load(node.api, "kept", spoilt).refused(422, "image_unavailable")
    assert mark_of(node, "kept") == old.mark

    assert not oci.load(node.api, "kept", new)["reused"]
    assert mark_of(node, "kept") == new.mark


@pytest.mark.parametrize("name", ["Upper", "../up", ".hidden", "a b", "a//b", "a+b", "x" * 300])
def test_a_bad_name(node, name):
    with leaving_nothing(node):
        reply = oci.try_load(node.api, name, oci.archive(GZIP))
    assert "no name for an image" in reply.refused(400, "invalid_argument")


def test_a_name_of_the_greatest_length(node):
    """Some versions of mkfs.erofs stop a byte short of it."""
    name = "x" * 255
    reply = oci.try_load(node.api, "longest", oci.archive(new_image(oci.layer(file(name, b"a")))))
    if reply.status == 201:
        with node.api.create(image="longest") as box:
            assert box.output(["cat", f"/{name}"]) == "a"
    else:
        assert re.search("xxxx.*254|254.*xxxx", reply.refused(422, "image_unavailable"))
