"""Every route that the node describes, with each token that must not open it.

A new route is covered by itself, and must refuse tenants and sandboxes until it is listed here.
"""

import pytest
from harness.terminals import open_terminal
from service.routes import routes_of
from service.support import digest_of, token_of

FOR_SANDBOXES = {
    *("getOpenApi", "listTools", "callTool"),
    *("postMcpMessage", "openMcpStream", "endMcpSession"),
}
FOR_TENANTS = FOR_SANDBOXES | {
    *("getInfo", "listTenants", "followEvents", "listImages", "getImage"),
    *("createSandbox", "listSandboxes", "deleteSandboxes"),
    *("listCheckpoints", "getCheckpoint", "deleteCheckpoint"),
    *("listTemplates", "getTemplate", "deleteTemplate"),
    *("createVolume", "listVolumes", "getVolume", "deleteVolume"),
}
KEPT = ("checkpoints", "templates", "volumes")
PRIVATE = "private-work"


@pytest.fixture(scope="module")
def node(lasting_node):
    return lasting_node


@pytest.fixture(scope="module")
def every_route(node):
    return routes_of(node.api.request("GET", "/openapi.json").ok())


@pytest.fixture(scope="module")
def routes(every_route):
    return [route for route in every_route if not route.is_public]


@pytest.fixture(scope="module")
def of_a_sandbox(routes):
    found = [route for route in routes if "{id}" in route.pattern]
    assert len(found) >= 50
    return found


class Victim:
    """All that red has."""

    def __init__(self, red):
        self.api = red
        self.box = red.create(labels={"owner": "victim"})
        self.terminal = open_terminal(self.box, argv=["cat"])
        self.ids = {"id": self.box.id, "process_id": self.terminal.id}
        self.checkpoint = self.box.checkpoint(name=PRIVATE)["id"]
        self.box.promote(PRIVATE)
        red.create_volume(PRIVATE, size_mb=16)

    def look(self):
        lists = [self.api.all(kind) for kind in ("sandboxes", *KEPT)]
        return lists, self.box.output("ls -A"), self.terminal.get()


@pytest.fixture(scope="module")
def lasting_victim(node):
    return Victim(node.tenant("red"))


@pytest.fixture
def victim(node, lasting_victim):
    """Neither it nor the node may have changed after a test."""
    before = lasting_victim.look()
    yield lasting_victim
    assert lasting_victim.look() == before
    assert not node.status()["draining"]


def others_than(status, routes, api, **variables):
    """The replies that have another status, by route."""
    replies = {route.name: route.ask(api, **variables) for route in routes}
    return {name: (one.status, one.body) for name, one in replies.items() if one.status != status}


def as_if_absent(reply, name, absent):
    return reply.status, reply.body.replace(name.encode(), absent.encode())


def test_only_the_health_check_is_public(node, every_route):
    public = [route for route in every_route if route.is_public]
    assert {route.pattern for route in public} == {"/healthz"}
    assert others_than(200, public, node.client(None)) == {}


def test_the_lists_above_name_only_routes_that_exist(routes):
    assert {route.name for route in routes} >= FOR_TENANTS


def test_no_token_opens_nothing(node, routes, victim):
    assert others_than(401, routes, node.client(None), **victim.ids) == {}


@pytest.mark.parametrize(
    "token",
    ["wrong", "red", token_of("red")[:-1], token_of("red") + "0", digest_of(token_of("red"))],
    ids=["wrong", "the name", "cut short", "too long", "the digest"],
)
def test_a_wrong_token_opens_nothing(node, routes, victim, token):
    assert others_than(401, routes, node.client(token), **victim.ids) == {}


def test_to_a_tenant_anothers_sandbox_is_one_that_does_not_exist(blue, of_a_sandbox, victim):
    absent = victim.box.id[::-1]
    for route in of_a_sandbox:
        taken, free = (route.ask(blue, **victim.ids | {"id": id}) for id in (victim.box.id, absent))
        assert "there is no sandbox" in free.refused(404, "not_found"), route.name
        assert as_if_absent(taken, victim.box.id, absent) == (404, free.body), route.name


def test_the_same_holds_for_a_token_in_a_websockets_protocols(node, blue, of_a_sandbox, victim):
    upgrades = [route for route in of_a_sandbox if route.headers]
    assert len(upgrades) >= 3
    for token, status in [(blue.token, 404), ("wrong", 401)]:
        offer = {"Sec-WebSocket-Protocol": f"bearer.{token}"}
        assert others_than(status, upgrades, node.client(None), headers=offer, **victim.ids) == {}


def test_to_a_tenant_the_operators_sandbox_does_not_exist(node, blue, of_a_sandbox):
    with node.api.create() as box:
        assert others_than(404, of_a_sandbox, blue, id=box.id) == {}
        assert box.output("ls -A") == ""


def test_the_same_requests_reach_a_tenants_own_sandbox(node, of_a_sandbox):
    own = node.enrol()
    box = own.create()
    in_order = sorted(of_a_sandbox, key=lambda route: route.name == "deleteSandbox")
    replies = {route.name: route.ask(own, id=box.id) for route in in_order}

    assert [name for name, one in replies.items() if b"there is no sandbox" in one.body] == []
    assert [name for name, one in replies.items() if one.status in (401, 403)] == ["createImage"]
    assert replies["deleteSandbox"].status == 204


def test_to_a_tenant_anothers_snapshots_and_volumes_do_not_exist(blue, routes, victim):
    named = [route for route in routes if route.tag in KEPT and "{name}" in route.pattern]
    assert len(named) >= 6
    for route in named:
        free = route.ask(blue, name="absent")
        free.refused(404, "not_found")
        for name in (PRIVATE, victim.checkpoint, f"red%2F{PRIVATE}", f"..%2Fred%2F{PRIVATE}"):
            reply = route.ask(blue, name=name)
            assert as_if_absent(reply, name.replace("%2F", "/"), "absent") == (404, free.body)


def test_no_route_shows_a_tenant_what_another_has(node, routes, victim):
    stranger = node.enrol()
    for route in routes:
        if route.name in FOR_TENANTS and "{" not in route.pattern and route.name != "getOpenApi":
            reply = route.ask(stranger)
            assert reply.status not in (401, 403), (route.name, reply.body)
            for mark in (victim.box.id, victim.checkpoint, PRIVATE, '"red"'):
                assert mark.encode() not in reply.body, route.name


def test_a_tenant_is_refused_all_that_is_the_operators(blue, routes, of_a_sandbox, victim):
    rest = [one for one in routes if one.name not in FOR_TENANTS and one not in of_a_sandbox]
    assert {"drainNode", "reloadConfig", "getMetrics", "importImage"} <= {one.name for one in rest}
    assert others_than(403, rest, blue) == {}


@pytest.mark.parametrize("owner", ["red", "blue"], ids=["of the same tenant", "of another"])
def test_a_sandboxes_token_opens_no_other_sandbox_nor_the_node(node, routes, victim, owner):
    closed = [route for route in routes if route.name not in FOR_SANDBOXES]
    with node.tenant(owner).create() as neighbour:
        client = node.client(neighbour.record["token"])
        assert others_than(403, closed, client, name=PRIVATE, **victim.ids) == {}
        assert others_than(403, closed, client, id="absent") == {}
