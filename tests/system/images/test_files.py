"""Importing from folders, archives and stdin."""

import bz2
import lzma

import pytest
from harness import oci
from harness.archives import file, pack, symlink
from images.support import complaint, folder_of, image_cli, mark_of, new_image, new_name

WRAPPERS = oci.COMPRESSORS | {
    "xz": lambda data: lzma.compress(data, preset=0),
    "bzip2": bz2.compress,
}


def write(path, data):
    path.write_bytes(data)
    return path


def assert_imports(node, source, image, **options):
    name = new_name()
    record = image_cli(node, "import", source, "--name", name, **options)
    assert (record["name"], record["digest"], record["reused"]) == (name, image.digest, False)
    assert mark_of(node, name) == image.mark


@pytest.mark.parametrize("compression", oci.COMPRESSORS)
def test_a_layouts_folder_with_layers_of_any_compression(node, home, compression):
    image = new_image(compression=compression)
    assert_imports(node, oci.as_folder(oci.layout(image), home), image)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_layouts_archive_of_any_compression(node, home, wrapper):
    image = new_image()
    assert_imports(node, write(home / "image", WRAPPERS[wrapper](oci.archive(image))), image)


def test_stdin(node):
    image = new_image()
    assert_imports(node, "-", image, stdin=oci.archive(image))


def test_an_archive_whose_names_start_with_a_dot(node, home):
    image = new_image()
    bundle = {f"./{name}": data for name, data in oci.layout(image).items()}
    assert_imports(node, write(home / "image.tar", oci.as_tar(bundle)), image)


@pytest.mark.parametrize(
    "form", ["{}/layout:two", "oci:{}/layout:two", "{}/a.tar:two", "{}/gz:two"]
)
def test_a_tag_chooses_among_several_images(node, home, form):
    images = {"one": new_image(), "two": new_image(), "three": new_image()}
    oci.as_folder(oci.layout(images), home / "layout")
    write(home / "a.tar", oci.archive(images))
    write(home / "gz", WRAPPERS["gzip"](oci.archive(images)))
    assert_imports(node, form.format(home), images["two"])


@pytest.mark.parametrize("tag", ["", ":absent"])
def test_without_a_right_tag_the_choices_are_named(node, home, tag):
    oci.as_folder(oci.layout({"one": new_image(), "two": new_image()}), home)
    assert "one, two" in complaint(node, "import", f"{home}{tag}", "--name", "any")


def test_an_upload_takes_the_tag_as_a_parameter(node):
    images = {"app:1": new_image(), "app:2": new_image()}
    data = oci.as_tar(oci.saved(images))
    assert "app:1, app:2" in oci.try_load(node.api, "app", data).refused(422, "image_unavailable")
    assert oci.try_load(node.api, "app", data, tag="2").ok(201)["digest"] == images["app:2"].digest


def test_a_nested_index_gives_this_platforms_image(node, home):
    ours, other = new_image(), new_image(architecture="arm64")
    bundle = oci.layout(oci.Index(oci.Index(other, ours)))

    # As in a layout to which only one platform was copied.
    del bundle[oci.blob_name(other.manifest)]
    assert_imports(node, oci.as_folder(bundle, home), ours)


def test_a_saved_archive_brings_its_name(node, home):
    image = new_image()
    path = write(home / "saved.tar", oci.as_tar(oci.saved({"example.com/team/app:1.0": image})))

    result = node.cli("image", "import", path)
    assert (result.returncode, result.stdout) == (0, b"example.com/team/app:1.0\n"), result.stderr
    assert mark_of(node, "example.com/team/app:1.0") == image.mark


def test_a_saved_archive_may_link_a_layer_that_it_has_twice(node, home):
    twice = oci.layer(file("last", b"twice"))
    image = new_image(twice, oci.layer(file("last", b"between")), twice)
    names = [f"{number}/layer.tar" for number in range(len(image.layers))]
    data = pack(
        *map(file, names[:-1], image.layers),
        symlink(names[-1], f"../{names[2]}"),
        file("config.json", image.config),
        file("manifest.json", oci.encode([{"Config": "config.json", "Layers": names}])),
    )

    assert_imports(node, write(home / "saved.tar", data), image)
    with node.api.create(image=image.digest) as box:
        assert box.output("cat /last") == "twice"


def test_an_image_without_a_name_needs_one(node, home):
    assert "--name" in complaint(node, "import", oci.as_folder(oci.layout(new_image()), home))


def test_a_missing_path_is_not_taken_for_a_reference(node, home):
    assert "no file or folder" in complaint(node, "import", home / "absent.tar")


def test_a_repeated_import_reads_no_layer_and_rewrites_nothing(node, home):
    image = new_image()
    oci.as_folder(oci.layout(image), home)
    first = image_cli(node, "import", home, "--name", "repeated")
    files = sorted(folder_of(node, image.digest).iterdir())
    before = [(path.stat().st_ino, path.stat().st_ctime_ns) for path in files]

    for blob in image.blobs:
        (home / oci.blob_name(blob)).write_bytes(b"spoilt")
    assert image_cli(node, "import", home, "--name", "repeated") == first | {"reused": True}
    assert oci.load(node.api, "repeated", image) == first | {"reused": True}
    assert [(path.stat().st_ino, path.stat().st_ctime_ns) for path in files] == before


def test_without_a_server_an_import_reaches_the_nodes_that_share_the_cache(node, home):
    image = new_image()
    path = write(home / "image.tar", oci.archive(image))
    assert node.site.run(["image", "import", path, "--name", "alone"], home).returncode == 0

    run = ["run", "--backend", "namespace", "--image", "alone", "--", "cat", "/mark"]
    assert node.site.run(run, home).stdout.decode() == image.mark
    assert mark_of(node, "alone") == image.mark
