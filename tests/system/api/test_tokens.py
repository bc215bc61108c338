"""Who may do what."""

import stat

import pytest
from harness.api import Api, Sandbox
from harness.machines import plain_config, plain_node
from harness.node import Node

SANDBOX_ROUTES = [
    ("GET", "/v1/sandboxes/{id}", None),
    ("POST", "/v1/sandboxes/{id}/lease", {"ttl_seconds": 3600}),
    ("POST", "/v1/sandboxes/{id}/exec", {"argv": ["true"]}),
    ("POST", "/v1/sandboxes/{id}/exec/stream", {"argv": ["true"]}),
    ("GET", "/v1/sandboxes/{id}/files?path=/etc/hosts", None),
    ("PUT", "/v1/sandboxes/{id}/files?path=note", b"text"),
    ("GET", "/v1/sandboxes/{id}/files/list", None),
    ("GET", "/v1/sandboxes/{id}/tree?path=.", None),
    ("POST", "/v1/sandboxes/{id}/search", {"pattern": "text"}),
    ("GET", "/v1/sandboxes/{id}/processes", None),
    ("GET", "/v1/sandboxes/{id}/usage", None),
    ("DELETE", "/v1/sandboxes/{id}", None),
]
KEPT = ("checkpoints", "templates", "volumes")
ADMIN_ROUTES = [
    ("POST", "/v1/sandboxes", {}),
    ("GET", "/v1/sandboxes", None),
    ("DELETE", "/v1/sandboxes?label=a=b", None),
    ("GET", "/v1/info", None),
    ("POST", "/v1/sandboxes/{id}/fork", {}),
    ("POST", "/v1/sandboxes/{id}/checkpoints", {}),
    ("POST", "/v1/sandboxes/{id}/templates", {"name": "one"}),
    ("POST", "/v1/volumes", {"name": "one"}),
    *(("GET", f"/v1/{kind}", None) for kind in KEPT),
    *((method, f"/v1/{kind}/one", None) for kind in KEPT for method in ("GET", "DELETE")),
]


def each(routes):
    return pytest.mark.parametrize("route", routes, ids=lambda route: " ".join(route[:2]))


def call(box, token, route):
    method, path, body = route
    return Api(box.api.url, token).request(method, path.format(id=box.id), body)


@pytest.fixture(scope="module")
def neighbour(node):
    return node.api.create()


@each(SANDBOX_ROUTES + ADMIN_ROUTES)
def test_no_token_is_refused_with_the_header_to_send(box, route):
    reply = call(box, None, route)
    assert "Authorization: Bearer" in reply.refused(401, "unauthenticated")
    assert reply.headers["WWW-Authenticate"] == "Bearer"


@each(SANDBOX_ROUTES + ADMIN_ROUTES)
def test_a_wrong_token_is_refused(box, neighbour, route):
    admin, own = box.api.token, box.record["token"]
    spliced = neighbour.record["token"].replace(neighbour.id, box.id)
    for token in ("", "wrong", "\xff", admin[:-1], admin + "0", box.id, own[:-1], spliced):
        call(box, token, route).refused(401, "unauthenticated")


@each(SANDBOX_ROUTES + ADMIN_ROUTES)
def test_a_sandboxes_token_opens_neither_the_node_nor_another_sandbox(box, neighbour, route):
    call(box, neighbour.record["token"], route).refused(403, "permission_denied")


def test_a_sandboxes_token_opens_every_route_of_its_own(api):
    own = api.create()
    statuses = [call(own, own.record["token"], route).status for route in SANDBOX_ROUTES]
    assert statuses == [200] * (len(SANDBOX_ROUTES) - 1) + [204]


def test_a_sandboxes_token_does_not_learn_which_ids_exist(api, box):
    stranger = Sandbox(Api(api.url, box.record["token"]), {"id": "nothing"})
    stranger.try_exec("true").refused(403, "permission_denied")


def test_another_node_refuses_a_sandboxes_token(site, home, box):
    with plain_node(site, home) as other:
        client = Api(other.api.url, box.record["token"])
        client.request("GET", box.path).refused(401, "unauthenticated")


def test_healthz_needs_no_token(api):
    assert Api(api.url, None).request("GET", "/healthz").ok() == {"status": "ok"}


def test_tokens_appear_in_no_later_reply_and_no_log(node, api, box):
    shown = [api.request("GET", path).body for path in (box.path, "/v1/sandboxes", "/v1/info")]
    for text in (*map(bytes.decode, shown), node.log()):
        assert box.record["token"] not in text
        assert api.token not in text


def test_without_a_token_the_node_makes_one_that_only_its_user_can_read(site, home):
    with Node(site, home, plain_config(), {"CLOCHE_TOKEN": None}) as node:
        assert len(node.api.token) >= 32
        assert node.api.info()["version"]
        assert stat.S_IMODE((node.data_dir / "token").stat().st_mode) == 0o600
        Api(node.api.url, "").request("GET", "/v1/info").refused(401, "unauthenticated")
