"""These images come from the host's mirrors and are large, so they stay in the kept cache."""

import pytest
from harness.machines import plain_node


@pytest.fixture(scope="session")
def node(site, scratch):
    with plain_node(site, scratch / "shipped-images") as running:
        yield running
