"""Importing from a real registry."""

import pytest
from harness import oci
from harness.registry import PASSWORD, Registry
from images.support import (
    complaint,
    image_cli,
    leaving_nothing,
    lone_node,
    mark_of,
    new_image,
    new_name,
    try_import,
)


def refusal_of(node, reference):
    with leaving_nothing(node):
        return try_import(node, reference).refused(422, "image_unavailable")


@pytest.mark.parametrize("compression", oci.COMPRESSORS)
def test_layers_of_any_compression(node, registry, compression):
    image = new_image(compression=compression)
    reference = registry.push(f"team/{compression}:1", image)

    record = image_cli(node, "import", reference)
    assert (record["name"], record["origin"]) == (reference, "named")
    assert record["digest"] == image.digest
    assert mark_of(node, reference) == image.mark
    assert registry.downloads(image.blobs[-1]) == 1


def test_no_tag_means_latest(node, registry):
    image = new_image()
    reference = registry.push("untagged:latest", image)
    assert try_import(node, f"docker://{registry.host}/untagged").ok(201)["name"] == reference
    assert mark_of(node, f"{registry.host}/untagged") == image.mark


def test_a_digest_outlasts_its_tag_and_a_new_import_follows_the_tag(node, registry):
    old, new = new_image(), new_image()
    reference = registry.push("moving:1", old)
    assert try_import(node, reference).ok(201)["digest"] == old.digest
    registry.push("moving:1", new)

    assert try_import(node, reference).ok(201)["digest"] == new.digest
    pinned = f"{reference}@{oci.digest_of(old.manifest)}"
    try_import(node, pinned, name="pinned").ok(201)
    assert (mark_of(node, reference), mark_of(node, "pinned")) == (new.mark, old.mark)


def test_of_several_platforms_only_ours_is_downloaded(node, registry):
    ours, other = new_image(), new_image(architecture="arm64")
    reference = registry.push("platforms:1", oci.Index(other, ours))
    assert try_import(node, reference).ok(201)["digest"] == ours.digest
    assert [registry.downloads(one.blobs[-1]) for one in (ours, other)] == [1, 0]


def test_a_repeated_import_downloads_no_layer(node, registry):
    image = new_image()
    reference = registry.push("repeated:1", image)
    first = image_cli(node, "import", reference)

    assert not first["reused"]
    assert image_cli(node, "import", reference) == first | {"reused": True}
    assert registry.downloads(image.blobs[-1]) == 1


def test_an_unknown_tag_or_digest_is_named(node, registry):
    registry.push("known:1", new_image())
    for wrong in (f"{registry.host}/known:2", f"{registry.host}/known@{oci.digest_of(b'')}"):
        with leaving_nothing(node):
            message = complaint(node, "import", wrong)
        assert wrong in message
        assert "manifest unknown" in message


@pytest.mark.parametrize("wrap", [lambda image: image, oci.Index], ids=["alone", "in an index"])
def test_another_architecture_is_refused_before_any_layer_comes(node, registry, wrap):
    image = new_image(architecture="arm64")
    message = refusal_of(node, registry.push(f"{new_name()}:1", wrap(image)))
    assert "architecture" in message
    assert "amd64" in message
    assert registry.downloads(image.blobs[-1]) == 0


def test_a_layer_that_the_registry_has_spoilt_is_refused(node, registry):
    image = new_image()
    reference = registry.push("spoilt:1", image)
    registry.blob_file(image.blobs[-1]).write_bytes(image.blobs[-1][:-1] + b"!")
    assert oci.digest_of(image.blobs[-1]) in refusal_of(node, reference)


def test_a_registry_that_has_stopped_is_named(site, node, home):
    with Registry(site, home / "registry") as stopped:
        reference = stopped.push("app:1", new_image())
    assert f"cannot pull {reference}" in refusal_of(node, reference)


def test_a_private_registry_takes_the_nodes_docker_credentials(site, home):
    image = new_image()
    with Registry(site, home / "registry", private=True) as private, lone_node(site, home) as node:
        reference = private.push("private:1", image)
        assert "authentication required" in refusal_of(node, reference)

        private.log_in(node.home, "not the password")
        message = refusal_of(node, reference)
        assert "authentication required" in message

        private.log_in(node.home)
        try_import(node, reference).ok(201)
        assert mark_of(node, reference) == image.mark
        assert not [word for word in (PASSWORD, "not the password") if word in message + node.log()]
