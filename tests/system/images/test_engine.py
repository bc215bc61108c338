"""Importing from a real container engine, and what that saves."""

import json

import pytest
from harness import oci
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


@pytest.fixture(scope="module")
def engine(lone_node_for):
    return lone_node_for("container-runc").engine


@pytest.fixture(scope="module")
def beside(site, scratch, engine):
    with lone_node(site, scratch / "beside-engine", engine_socket=str(engine.socket)) as running:
        yield running


@pytest.fixture
def held(engine, home):
    """An image that the engine has, as its `name`."""
    image = new_image(Env=["FROM=engine"])
    image.name = f"localhost/{new_name()}:1"
    (home / "seed.tar").write_bytes(oci.as_tar(oci.saved({image.name: image})))
    engine.run("load", "--quiet", "--input", home / "seed.tar")
    return image


@pytest.mark.parametrize("form", ["docker-archive", "oci-archive", "oci-dir", "docker-dir"])
def test_what_the_engine_saves(node, engine, held, home, form):
    engine.run("save", "--quiet", f"--format={form}", "--output", home / "saved", held.name)
    naming = ["--name", held.name] if form == "docker-dir" else []

    record = image_cli(node, "import", home / "saved", *naming)
    assert (record["name"], record["config"]["env"]) == (held.name, {"FROM": "engine"})
    assert mark_of(node, held.name) == held.mark


def test_an_image_comes_from_the_engines_socket_once(beside, engine, held):
    record = image_cli(beside, "import", f"docker-daemon:{held.name}")
    (theirs,) = json.loads(engine.run("inspect", held.name))
    assert (record["name"], record["digest"]) == (held.name, f"sha256:{theirs['Id']}")
    assert not record["reused"]
    assert mark_of(beside, held.name) == held.mark

    again = try_import(beside, f"docker-daemon:{held.name}", name="again").ok(201)
    assert again == record | {"name": "again", "reused": True}


def test_an_image_that_the_engine_lacks_is_named(beside):
    with leaving_nothing(beside):
        reply = try_import(beside, "docker-daemon:localhost/absent:1")
        assert "localhost/absent:1" in reply.refused(422, "image_unavailable")


def test_a_missing_engine_is_named_with_its_socket(node):
    with leaving_nothing(node):
        message = complaint(node, "import", "docker-daemon:app:1")
    assert "no container engine" in message
    assert "/nonexistent/docker.sock" in message
