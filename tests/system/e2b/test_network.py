"""What a sandbox can reach. Every name here leads to one origin on loopback."""

import pytest
from harness.origins import Origin

from .nodes import OPEN, OTHER, OUTSIDE, E2bNode
from .support import output

EVERYWHERE = ["0.0.0.0/0"]


@pytest.fixture(scope="module")
def reached():
    with Origin() as origin:

        def by(box):
            hosts = (OPEN, OTHER, OUTSIDE, "127.0.0.1")
            fetch = "curl --silent --fail --noproxy '' {} || true"
            return {one for one in hosts if output(box, fetch.format(origin.url(one))) == "hello"}

        yield by


def test_the_internet_is_what_the_ceiling_leaves_of_it(box, reached):
    assert reached(box) == {OPEN, OTHER}
    assert box.get_info().allow_internet_access is True


@pytest.mark.parametrize(
    "options", [{"allow_internet_access": False}, {"network": {"deny_out": EVERYWHERE}}]
)
def test_it_can_be_turned_off_and_on(e2b, reached, options):
    box = e2b.Sandbox.create(**options)
    assert reached(box) == set()
    assert box.get_info().allow_internet_access is False

    box.update_network({"allow_internet_access": True})
    assert reached(box) == {OPEN, OTHER}


def test_an_update_replaces_the_rules(e2b, reached):
    box = e2b.Sandbox.create(network={"allow_out": [OPEN], "deny_out": EVERYWHERE})
    network = box.get_info().network
    assert (network["allow_out"], network["deny_out"]) == ([OPEN], EVERYWHERE)
    assert reached(box) == {OPEN}

    for allowed, expected in ([OTHER], {OTHER}), (["*.example.test"], {OPEN, OTHER}), ([], set()):
        box.update_network({"allow_out": allowed, "deny_out": EVERYWHERE})
        assert reached(box) == expected


def test_no_rule_exceeds_the_ceiling(e2b, box, reached):
    with pytest.raises(e2b.SandboxException, match=f"^403.*{OUTSIDE}"):
        e2b.Sandbox.create(network={"allow_out": [OUTSIDE], "deny_out": EVERYWHERE})
    with pytest.raises(e2b.SandboxException, match=f"^403.*{OUTSIDE}"):
        box.update_network({"allow_out": [OUTSIDE]})

    box.update_network({"allow_out": EVERYWHERE})
    assert reached(box) == {OPEN, OTHER}


def test_a_tenants_ceiling_holds_too(e2b, node, reached):
    box = e2b.Sandbox.create(api_key=node.key("carol"))
    with pytest.raises(e2b.SandboxException, match=r"^403"):
        box.update_network({"allow_out": [OTHER], "deny_out": EVERYWHERE})
    assert reached(box) == {OPEN}


class TestWithoutACeiling:
    @pytest.fixture
    def node(self, site, home):
        node = E2bNode(site, home, internet={"allow": [{"host": OTHER}]})
        del node.config["plugins"]["egress-proxy"]["ceiling"]
        with node:
            yield node

    def test_the_operator_defines_the_internet_and_an_address_can_be_allowed(self, box, reached):
        assert reached(box) == {OTHER}
        box.update_network({"allow_out": ["127.0.0.1/32"], "deny_out": EVERYWHERE})
        assert reached(box) == {"127.0.0.1"}
