"""Ceilings, secrets and policies: for each tenant, and as a reload changes them."""

import secrets

import pytest
from egress.asking import asked_of, fetch, third_party
from harness.egress import allowing, reaching, set_egress
from harness.internet import echo_bytes
from harness.origins import Listener, Origin
from harness.outbound import Outbound, read_exactly, read_to_end
from service.support import service_config, tenant

INSIDE, OUTSIDE, API, VETOED = (f"{name}.example.test" for name in ("in", "out", "api", "veto"))
GRANTED = "grant.example.test"
CEILING = {"allow": [{"host": INSIDE}, {"host": API}]}


@pytest.fixture(scope="module")
def lasting_origin():
    with Origin() as running:
        yield running


@pytest.fixture
def origin(lasting_origin):
    lasting_origin.requests.clear()
    return lasting_origin


@pytest.fixture(scope="module")
def node_env():
    return {name: secrets.token_hex(16) for name in ("REDS", "COMMON")}


@pytest.fixture(scope="module")
def config(lasting_origin):
    bound = {"provider": "secrets-env", "ports": [lasting_origin.port], "allow_plaintext": True}
    bindings = {
        "reds": bound | {"key": "REDS", "hosts": [API], "tenants": ["red"]},
        "common": bound | {"key": "COMMON", "hosts": [OUTSIDE]},
    }
    names = (INSIDE, OUTSIDE, API, VETOED, GRANTED)
    proxy = reaching(*names, secrets=bindings, upstream_proxy="", no_proxy="")
    tenants = [tenant("red", egress_ceiling=CEILING), tenant("blue")]
    return service_config(**{"egress-proxy": proxy}) | {"tenants": tenants}


@pytest.fixture(scope="module")
def warden(folder):
    return third_party(folder, "warden", "egress-policy/1")


@pytest.fixture
def proxy(node):
    """Its settings, for the next reload."""
    return node.config["plugins"]["egress-proxy"]


def test_a_rule_or_a_secret_outside_a_tenants_ceiling_is_refused(node, red, blue):
    box = red.create()
    for egress in (allowing(INSIDE, OUTSIDE), allowing(secrets=["common"])):
        as_admin = node.api.request("PUT", box.route("egress"), egress)
        for reply in (red.try_create(egress=egress), set_egress(box, egress), as_admin):
            assert "ceiling" in reply.refused(403, "permission_denied")
        blue.create(egress=egress)


def test_a_star_gets_each_tenant_its_own_ceiling_and_a_fork_no_more(red, blue, origin):
    box = red.create(egress=allowing("*"))
    for one in (box, *box.fork()):
        assert "ceiling" in fetch(one, origin.url(OUTSIDE)).denied()
        assert fetch(one, origin.url(INSIDE)).status == 200
    assert len(origin.requests) == 2
    assert fetch(blue.create(egress=allowing("*")), origin.url(OUTSIDE)).status == 200


def test_a_ceilings_methods_and_paths_bind_a_rule_that_has_none(node, origin):
    own = node.enrol(egress_ceiling={"allow": [{"host": API, "methods": ["GET"], "paths": ["/a"]}]})
    box = own.create(egress=allowing(API))
    assert "ceiling" in fetch(box, origin.url(API, "/a"), "-X", "POST").denied()
    assert "ceiling" in fetch(box, origin.url(API, "/b")).denied()
    assert fetch(box, origin.url(API, "/a")).status == 200
    assert len(origin.requests) == 1


def test_a_tenants_ceiling_does_not_lift_the_nodes(node, red, proxy, origin):
    box = red.create(egress=allowing("*"))
    proxy["ceiling"] = {"allow": [{"host": INSIDE}, {"host": OUTSIDE}]}
    assert node.reload() == []
    statuses = [fetch(box, origin.url(host)).status for host in (INSIDE, API, OUTSIDE)]
    assert statuses == [200, 403, 403]


def test_a_secret_is_only_for_the_tenants_that_it_names(red, blue, origin, node_env):
    fetch(red.create(egress=allowing(secrets=["reds"])), origin.url(API))
    fetch(blue.create(egress=allowing(API)), origin.url(API))
    fetch(blue.create(egress=allowing(secrets=["common"])), origin.url(OUTSIDE))
    sent = [request.headers["Authorization"] for request in origin.requests]
    assert sent == [f"Bearer {node_env['REDS']}", None, f"Bearer {node_env['COMMON']}"]


def test_to_other_tenants_such_a_secret_does_not_exist(blue):
    taken, free = (blue.try_create(egress=allowing(secrets=[name])) for name in ("reds", "redz"))
    assert taken.status == free.status >= 400
    assert taken.body.replace(b"reds", b"redz") == free.body
    assert set_egress(blue.create(), allowing(secrets=["reds"])).status == free.status


def test_a_reload_takes_a_secret_from_a_sandbox_that_has_it(node, red, proxy, origin, node_env):
    box = red.create(egress=allowing(API, secrets=["reds"]))
    fetch(box, origin.url(API))
    proxy["secrets"]["reds"]["key"] = "COMMON"
    assert node.reload() == []
    fetch(box, origin.url(API))
    proxy["secrets"]["reds"]["tenants"] = ["blue"]
    node.reload()
    fetch(box, origin.url(API))

    sent = [request.headers["Authorization"] for request in origin.requests]
    assert sent == [f"Bearer {node_env['REDS']}", f"Bearer {node_env['COMMON']}", None]


@pytest.mark.parametrize("change", ["the tenant's ceiling", "the node's ceiling", "dismissal"])
def test_a_reload_cuts_the_open_connections_that_it_forbids(node, red, blue, proxy, change):
    ways = [Outbound(api.create(egress=allowing("*"))) for api in (red, blue)]
    with Listener(echo_bytes) as echo, ways[0].opened, ways[1].opened:
        doomed, spared = ways[0].tcp(API, echo.port), ways[1].tcp(INSIDE, echo.port)
        doomed.sendall(b"a")
        assert read_exactly(doomed, 1) == b"a"

        if change == "dismissal":
            node.dismiss("red")
        elif change == "the tenant's ceiling":
            node.enrol("red", egress_ceiling={"allow": [{"host": INSIDE}]})
        else:
            proxy["ceiling"] = {"allow": [{"host": INSIDE}]}
            node.reload()

        assert read_to_end(doomed) == b""
        spared.sendall(b"b")
        assert read_exactly(spared, 1) == b"b"


def test_the_sandboxes_of_a_tenant_that_has_left_reach_nothing(node, blue, origin):
    box = blue.create(egress=allowing("*"))
    box.api = node.api
    node.dismiss("blue")
    assert fetch(box, origin.url(INSIDE)).denied()
    assert origin.requests == []

    node.enrol("blue")
    assert fetch(box, origin.url(INSIDE)).status == 200


def test_a_reload_adds_a_policy_and_removes_it(node, blue, warden, origin):
    box = blue.create(egress=allowing("*"))
    vetoed = origin.url(VETOED, "/veto")
    assert fetch(box, vetoed).status == 200

    node.config["plugins"]["warden"] = warden
    assert node.reload() == []
    assert "after hours" in fetch(box, vetoed).denied()
    assert asked_of(node, "warden")[-1]["sandbox"]["tenant"] == "blue"

    del node.config["plugins"]["warden"]
    assert node.reload() == []
    assert fetch(box, vetoed).status == 200


def test_a_policy_cannot_grant_more_than_a_tenants_ceiling(node, red, blue, warden, origin):
    node.config["plugins"]["warden"] = warden
    node.reload()
    granted = origin.url(GRANTED, "/grant")
    assert "ceiling" in fetch(red.create(), granted).denied()
    assert fetch(blue.create(), granted).status == 200


def test_a_policy_that_cannot_start_leaves_the_old_one_at_work(node, blue, warden, origin):
    box = blue.create(egress=allowing("*"))
    node.config["plugins"]["warden"] = warden
    node.reload()

    node.config["plugins"]["warden"] = {"library": "lib/missing.so"}
    node.save()
    assert "missing.so" in node.try_reload().refused(400, "invalid_argument")
    assert "after hours" in fetch(box, origin.url(VETOED, "/veto")).denied()


def test_a_bad_file_does_not_start_the_policy_that_it_adds(node, blue, warden, proxy, origin):
    node.config["plugins"]["warden"] = warden
    proxy["ceiling"] = {"allow": [{"host": "not a host"}]}
    node.save()
    assert "not a host" in node.try_reload().refused(400, "invalid_argument")
    assert fetch(blue.create(egress=allowing("*")), origin.url(VETOED, "/veto")).status == 200


def test_a_named_policy_that_a_reload_removes_denies_everything(node, blue, warden, proxy, origin):
    box = blue.create(egress=allowing("*"))
    node.config["plugins"]["warden"] = warden
    proxy["policies"] = {"warden": {}}
    node.reload()
    assert fetch(box, origin.url(INSIDE)).status == 200

    del node.config["plugins"]["warden"]
    node.reload()
    assert '"warden"' in fetch(box, origin.url(INSIDE)).denied()
