"""An image cannot expand beyond the operator's limits."""

import random
import re

import pytest
from harness import oci
from harness.archives import file, folder
from images.support import leaving_nothing, lone_node, new_name, refusal, sparse_layer, try_import

MIB = 1 << 20
MAX_MB = 2
MAX_ENTRIES = 50


@pytest.fixture(scope="module")
def small(site, scratch):
    limits = {"max_image_mb": MAX_MB, "max_image_entries": MAX_ENTRIES}
    with lone_node(site, scratch / "small-images", **limits) as running:
        yield running


def zeros(size, name="zeros"):
    return oci.layer(file(name, bytes(size)))


def too_large(node, image):
    return refusal(node, oci.archive(image), 413, "too_large")


def test_an_image_just_under_the_size_is_taken(small):
    record = oci.load(small.api, new_name(), oci.Image(zeros(MAX_MB * MIB - 20_000)))
    assert record["size_bytes"] > MIB


@pytest.mark.parametrize("compression", ["gzip", "zstd"])
@pytest.mark.parametrize("size", [MAX_MB * MIB + 1, 32 * MIB], ids=["just over", "far over"])
def test_a_layer_that_expands_beyond_the_size(small, size, compression):
    assert "max_image_mb" in too_large(small, oci.Image(zeros(size), compression=compression))


def test_layers_count_together(small):
    assert "max_image_mb" in too_large(small, oci.Image(*(zeros(MIB, name) for name in "abc")))


def test_what_follows_a_layers_end_counts(small):
    assert "max_image_mb" in too_large(small, oci.Image(zeros(1) + bytes(32 * MIB)))


def test_the_holes_of_a_sparse_file_count(small):
    assert "max_image_mb" in too_large(small, oci.Image(sparse_layer("holes", 1 << 40)))


def test_a_compressed_archive_that_expands_beyond_the_size(small):
    assert "max_image_mb" in refusal(small, oci.zstd(zeros(32 * MIB)), 413, "too_large")


def test_an_upload_beyond_the_size(small):
    assert str(MAX_MB * MIB) in refusal(small, bytes(MAX_MB * MIB + 1), 413, "too_large")


def test_a_pull_beyond_the_size(small, registry):
    image = oci.Image(oci.layer(file("noise", random.randbytes((MAX_MB + 1) * MIB))))
    reference = registry.push("large:1", image)
    with leaving_nothing(small):
        assert "max_image_mb" in try_import(small, reference).refused(413, "too_large")


def test_entries_up_to_the_limit_and_no_more(small):
    def of(count):
        files = [file(f"a/{number}") for number in range(count - 1)]
        return oci.Image(oci.layer(folder("a"), *files[:10]), oci.layer(*files[10:]))

    assert oci.load(small.api, new_name(), of(MAX_ENTRIES))["digest"] == of(MAX_ENTRIES).digest
    message = too_large(small, of(MAX_ENTRIES + 1))
    assert f"{MAX_ENTRIES} entries" in message
    assert "max_image_entries" in message


def test_folders_that_a_name_implies_count_as_entries(small):
    deep = oci.Image(oci.layer(file("a/" * MAX_ENTRIES + "file")))
    assert "max_image_entries" in too_large(small, deep)


@pytest.mark.parametrize("field", ["uid", "gid"])
def test_an_id_that_no_sandbox_has_is_refused(node, field):
    image = oci.Image(oci.layer(oci.having(file("high"), **{field: 65536})))
    assert re.search('"/high".*65536.*65535', refusal(node, oci.archive(image)))
