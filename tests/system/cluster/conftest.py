"""One cluster for all these tests. Its node `two` is under ASan and UBSan, given that build."""

from dataclasses import replace

import pytest
from harness.cluster import three_nodes
from harness.site import has_sanitized, install_sanitized

from cluster.support import restore


@pytest.fixture(scope="package")
def shared_cluster(site, scratch):
    sanitized = site
    if has_sanitized():
        sanitized = replace(site, prefix=install_sanitized(scratch / "cluster-sanitized"))
    with three_nodes(site, sanitized, scratch / "cluster") as running:
        yield running


@pytest.fixture
def cluster(shared_cluster):
    """It is whole and empty after each test. What the nodes log is shown if the test fails."""
    earlier = {member: len(member.log()) for member in shared_cluster.members}
    yield shared_cluster
    try:
        restore(shared_cluster)
    finally:
        for member, start in earlier.items():
            print(f"--- {member.name}\n{member.log()[start:]}")


@pytest.fixture
def one(cluster):
    return cluster.members[0]


@pytest.fixture
def two(cluster):
    return cluster.members[1]


@pytest.fixture
def three(cluster):
    return cluster.members[2]
