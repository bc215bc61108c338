"""Nodes whose images are theirs alone, and looking at what they have."""

import json
import re
import secrets
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness import oci, users
from harness.machines import plain_config
from harness.node import Node
from harness.targets import ON_HOST, deploy

# What takes long to make, and belongs to no image.
LASTING = ("disks", "initrds", "kernels", "probes")


def without_images(site, folder):
    """A site whose cache is in `folder`, and starts with no image."""
    cache = site.own(folder / "cache")
    for name in LASTING:
        site.own(site.cache)
        (cache / name).symlink_to(site.own(site.cache.resolve() / name))
    return replace(site, cache=cache)


def lone_node(site, folder, **images):
    """`images` is the settings of that plugin."""
    return Node(without_images(site, folder), folder / "home", plain_config(images=images))


@contextmanager
def deploy_alone(name, site, folder):
    """The node of a target of harness.targets."""
    (target,) = (one for one in ON_HOST if one.name == name)
    if users.IS_ROOT and (become := target.user):
        target = replace(target, user=lambda *both: without_images(become(*both), folder))
    else:
        site = without_images(site, folder)
    with deploy(target, site, folder) as node:
        yield node


def new_name():
    return f"new-{secrets.token_hex(4)}"


def new_image(*layers, **options):
    """No node has seen it. Its `mark` is what its /mark holds."""
    mark = new_name()
    image = oci.marked(mark, *layers, **options)
    image.mark = mark
    return image


def mark_of(node, name):
    with node.api.create(image=name) as box:
        return box.output("cat /mark")


def try_import(node, source, **spec):
    return node.api.request("POST", "/v1/images", {"source": source, **spec})


def image_cli(node, *arguments, **options):
    """What a `cloche image` that must succeed says as JSON."""
    result = node.cli("image", *arguments, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def complaint(node, *arguments, **options):
    """Of a `cloche image` that must fail."""
    result = node.cli("image", *arguments, **options)
    assert (result.returncode, result.stdout) == (1, b""), result.stderr
    return result.stderr.decode()


def store_of(node):
    return node.site.cache / "images/v1"


def folder_of(node, digest):
    return store_of(node) / digest.removeprefix("sha256:")


def leftovers(node):
    """What the store has besides images, their names and empty locks."""
    expected = re.compile(r"[0-9a-f]{64}(\.lock)?|names|built|pulled")
    return [path.name for path in store_of(node).glob("*") if not expected.fullmatch(path.name)]


@contextmanager
def leaving_nothing(node):
    before = node.api.all("images")
    yield
    assert node.api.all("images") == before
    assert leftovers(node) == []


def refusal(node, data, status=422, code="image_unavailable"):
    """Of an upload, of which nothing may stay."""
    with leaving_nothing(node):
        return oci.try_load(node.api, new_name(), data).refused(status, code)


def sparse_layer(name, size):
    """As GNU tar packs a file that is all holes, but for an `end` at its end."""
    with tempfile.TemporaryDirectory() as place:
        with Path(place, name).open("wb") as holes:
            holes.seek(size - len("end"))
            holes.write(b"end")
        command = ["tar", "--create", "--sparse", "--owner=0", "--group=0", "--mode=644", name]
        return subprocess.run(command, cwd=place, capture_output=True, check=True).stdout
