"""An engine that loses its images, or dies. These tests have their own, and a small image."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from container.support import cause_of_loss, container_ids, engine_config
from harness import oci
from harness.engines import Podman
from harness.node import Node
from harness.waiting import eventually
from images.support import mark_of, new_image, new_name, without_images

IMPORT_NOTICE = "giving the image to the container engine"


@pytest.fixture(scope="module")
def engine(scratch):
    with Podman(scratch / "own-engine") as running:
        yield running


@pytest.fixture(scope="module")
def node(site, scratch, engine):
    folder = scratch / "beside-own-engine"
    with Node(without_images(site, folder), folder / "home", engine_config(engine.socket)) as node:
        yield node


@pytest.fixture
def image(node):
    """The node has it as its `name`, and the engine has not."""
    image = new_image()
    image.name = new_name()
    oci.load(node.api, image.name, image)
    return image


def copies_of(engine, image):
    found = engine.run("images", "--format=json", f"--filter=label=cloche.image={image.digest}")
    return [record["Id"] for record in json.loads(found)]


def test_creates_share_one_import_until_the_engine_loses_the_image(node, engine, image):
    earlier = node.log().count(IMPORT_NOTICE)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(mark_of, [node] * 3, [image.name] * 3)) == [image.mark] * 3
    assert mark_of(node, image.name) == image.mark
    (copy,) = copies_of(engine, image)
    assert node.log().count(IMPORT_NOTICE) == earlier + 1

    engine.run("rmi", copy)
    assert mark_of(node, image.name) == image.mark
    assert len(copies_of(engine, image)) == 1
    assert node.log().count(IMPORT_NOTICE) == earlier + 2


def test_a_dead_engine_loses_its_sandboxes_and_the_node_goes_on(node, engine, image):
    box = node.api.create(image=image.name)
    neighbour = node.api.create(image=image.name, backend="namespace")

    engine.stop()
    try:
        assert "or its engine has" in cause_of_loss(box)
        eventually(lambda: not container_ids(engine))

        message = node.api.try_create(image=image.name).refused(422, "unsupported")
        assert "the container engine is not running" in message
        assert neighbour.output("cat /mark") == image.mark
    finally:
        engine.start()
    assert mark_of(node, image.name) == image.mark
