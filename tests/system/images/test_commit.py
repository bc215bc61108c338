"""`cloche image commit` keeps a sandbox's files, and nothing of the sandbox itself."""

import pytest
from harness import oci
from harness.archives import file
from harness.egress import allowing
from harness.snapshots import using
from images.support import (
    complaint,
    folder_of,
    image_cli,
    leaving_nothing,
    lone_node,
    new_image,
    new_name,
)

CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"
ORIGINALS = {"etc/hosts": b"192.0.2.1 own\n", CERTIFICATES: b"the image's own\n"}

CHANGES = """
echo new >/new; chown 12:34 /new; chmod 4750 /new; ln /new /same
rm /mark; rm -r /tree; mkdir /tree; touch /tree/fresh
"""


@pytest.mark.parametrize("target", ["namespace-root", "microvm-root", "container-runc"])
def test_the_image_has_the_changes_and_no_trace_of_the_sandbox(lone_node_for, target):
    node = lone_node_for(target)
    files = oci.layer(file("tree/old"), *map(file, ORIGINALS, ORIGINALS.values()))
    oci.load(node.api, "origin", new_image(files, Env=["KEPT=image", "CHANGED=image"]))

    spec = {"env": {"SANDBOXES": "own"}, "egress": allowing({"host": "a.test", "paths": ["/*"]})}
    with node.api.create(image="origin", **spec) as box:
        box.output(CHANGES)
        assert "BEGIN CERTIFICATE" in box.output(["cat", f"/{CERTIFICATES}"])
        flags = ["--env", "CHANGED=flag", "--workdir", "/made", "--user", "12"]
        record = image_cli(node, "commit", box.id, "--name", "changed", *flags)
        assert box.output("cat /new") == "new\n"

    env = {"KEPT": "image", "CHANGED": "flag"}
    assert record["config"] == {"env": env, "workdir": "/made", "user": "12"}
    with node.api.create(image="changed", backend="namespace") as copy:
        assert copy.output("stat -c '%u:%g %a %h' /new; cat /same") == "12:34 4750 2\nnew\n"
        assert copy.output("[ ! -e /mark ] && ls /tree; id -u; pwd") == "fresh\n12\n/made\n"

    # A sandbox's guest would cover these with its own.
    tree = folder_of(node, record["digest"]) / "rootfs"
    found = {path for path in tree.rglob("*") if path.is_symlink() or not path.is_dir()}
    others = {str(path.relative_to(tree)) for path in found if path.parent != tree / "bin"}
    assert others == {"new", "same", "tree/fresh", *ORIGINALS}
    assert {name: (tree / name).read_bytes() for name in ORIGINALS} == ORIGINALS


def test_a_volumes_files_are_left_out(node):
    name = oci.load(node.api, new_name(), new_image())["name"]
    node.api.create_volume(name, size_mb=16)
    with node.api.create(image=name, volumes=[using(name)]) as box:
        box.output("touch /data/on-volume /on-disk")
        box.post("images", name=name).ok(201)
    with node.api.create(image=name) as copy:
        assert copy.output("find / -xdev -name 'on-*'") == "/on-disk\n"


def test_a_sandbox_is_held_to_the_limits_of_images(site, home):
    with lone_node(site, home, max_image_mb=4) as node:
        oci.load(node.api, "small", new_image())
        box = node.api.create(image="small")
        box.put("large", bytes(3 << 20)).ok()
        with leaving_nothing(node):
            assert "max_image_mb" in box.post("images", name="small").refused(413, "too_large")
        assert box.output("echo here") == "here\n"


def test_a_refused_commit_names_the_cause(node):
    name = oci.load(node.api, new_name(), new_image())["name"]
    with node.api.create(image=name) as box, leaving_nothing(node):
        assert "--name" in complaint(node, "commit", box.id)
        assert "absolute" in complaint(node, "commit", box.id, "--name", name, "--workdir", "a")
        assert "nothing" in complaint(node, "commit", "nothing", "--name", name)
