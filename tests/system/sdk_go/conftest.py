import pytest
from harness.machines import plain_config
from harness.node import Node


@pytest.fixture(scope="package")
def node(site, scratch):
    with Node(site, scratch / "sdk-go", plain_config(python={"warm": 0})) as running:
        running.api.create()  # A first run builds the image here, and not under Go's time limit.
        yield running
