"""A sandbox needs nothing of its image: no shell, no libc, not even a folder."""

import itertools

import pytest
from harness import oci
from harness.archives import file, folder, symlink
from harness.registry import unpacked_package
from images.programs import MUSL_LOADER, musl_xattr, static_xattr

NOTE = oci.having(file("note"), {"user.note": b"\x2a"})
READ_NOTE = ["/xattr", "/note", "user.note"]

on_each_backend = pytest.mark.parametrize(
    "target", ["namespace-root", "microvm-root", "container-runc"]
)


def sandbox_of(node, *entries):
    oci.load(node.api, "bare", oci.Image(oci.layer(*entries)))
    return node.api.create(image="bare")


@on_each_backend
def test_a_static_program_alone(lone_node_for, target):
    with sandbox_of(lone_node_for(target), NOTE, file("xattr", static_xattr(), 0o755)) as box:
        assert box.output(READ_NOTE) == "2a"
        box.put("written", b"text").ok()
        assert box.get("/work/written").body == b"text"

        reply = box.try_exec("echo hello")
        assert b"/bin/sh" in reply.body, reply.body


@pytest.mark.parametrize("target", ["namespace-root", "container-runc"])
def test_a_program_that_needs_musl(site, lone_node_for, target):
    (libc,) = unpacked_package("musl", site).glob("**/x86_64-linux-musl/libc.so")
    program = musl_xattr(libc, unpacked_package("musl-dev", site))
    loader = file("lib/libc.so", libc.read_bytes(), 0o755), symlink(MUSL_LOADER, "libc.so")

    with sandbox_of(lone_node_for(target), NOTE, file("xattr", program, 0o755), *loader) as box:
        assert box.output(READ_NOTE) == "2a"
        assert "libc.so" in box.output([MUSL_LOADER, "--list", "/xattr"])


def test_an_image_of_no_layers_runs_what_is_put_in(node):
    oci.load(node.api, "empty", oci.Image())
    with node.api.create(image="empty") as box:
        box.put("busybox", oci.BUSYBOX.read_bytes(), mode="755").ok()
        assert box.output(["./busybox", "echo", "hello"]) == "hello\n"


def test_an_image_whose_links_cross_the_guests_own_files(node):
    """As systemd's images have them, with targets that only a running system has."""
    links = [symlink("etc/resolv.conf", "../run/resolve/stub"), symlink("etc/hosts", "/absent")]
    oci.load(node.api, "linked", oci.marked("", oci.layer(*links, symlink("var/run", "/run"))))
    with node.api.create(image="linked") as box:
        assert "localhost" in box.output("cat /etc/hosts")
        assert "nameserver" in box.output("cat /etc/resolv.conf")


@pytest.mark.parametrize("target", ["namespace-root", "container-runc"])
def test_an_image_whose_usual_folders_are_links(lone_node_for, target):
    names = ("etc", "run", "tmp", "work")
    entries = [(folder(f"var/{name}"), symlink(name, f"/var/{name}")) for name in names]
    api = lone_node_for(target).api
    oci.load(api, "moved", oci.marked("", oci.layer(*itertools.chain(*entries))))
    with api.create(image="moved") as box:
        assert "localhost" in box.output("cat /var/etc/hosts")
        assert box.output("pwd -P; touch /tmp/new; ls /var/tmp") == "/var/work\nnew\n"
