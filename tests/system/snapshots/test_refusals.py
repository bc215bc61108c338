"""Bad requests, and what a sandbox's own token may not do."""

import pytest
from harness.api import Api
from harness.snapshots import clear, using
from snapshots.support import inventory

BAD_NAMES = ["", "Upper", "-dash", ".", "..", "a/b", "a b", "é", "a\0", "a" * 65]

BAD_FORKS = [
    {"count": 0},
    {"count": 257},
    {"count": "2"},
    {"count": 1, "children": [{}]},
    {"children": [{}, {"env": {"A=B": "c"}}]},
    {"ttl_seconds": -1},
    {"contents": "everything"},
]

BAD_CREATES = [
    {"checkpoint": "saved", "template": "app"},
    {"hibernate_after_seconds": -1},
    {"volumes": [{"name": "a"}]},
    *({"volumes": [using("a", path)]} for path in ("", "relative", "/", "/proc", "/x/../dev")),
    {"volumes": [using("a", "/same"), using("b", "/same")]},
    {"volumes": [using("a", "/one"), using("a", "/other")]},
]

ADMIN_ROUTES = [
    ("POST", "/v1/sandboxes/{id}/fork", {}),
    ("POST", "/v1/sandboxes/{id}/checkpoints", {}),
    ("POST", "/v1/sandboxes/{id}/templates", {"name": "app"}),
    ("POST", "/v1/volumes", {"name": "new"}),
    *(("GET", f"/v1/{kind}", None) for kind in ("checkpoints", "templates", "volumes")),
    *(
        (method, f"/v1/{path}", None)
        for method in ("GET", "DELETE")
        for path in ("checkpoints/saved", "templates/app", "volumes/a")
    ),
]


@pytest.fixture(scope="module")
def furnished(shared_node):
    """A sandbox, on a node that has one of everything."""
    box = shared_node.api.create()
    box.checkpoint(name="saved")
    box.promote("app")
    for name in "abcde":
        box.api.create_volume(name)
    yield box
    clear(shared_node)


@pytest.fixture
def box(furnished):
    """A test leaves the node as it was."""
    before = inventory(furnished.api)
    yield furnished
    assert inventory(furnished.api) == before


def brief(value):
    return str(value)[:70]


@pytest.mark.parametrize("spec", BAD_FORKS, ids=brief)
def test_a_bad_fork_is_refused(box, spec):
    box.post("fork", **spec).refused(400, "invalid_argument")


@pytest.mark.parametrize("spec", BAD_CREATES, ids=brief)
def test_a_bad_create_is_refused(box, spec):
    box.api.try_create(**spec).refused(400, "invalid_argument")


def test_too_many_children_or_volumes_are_refused_with_the_limit(box):
    assert "256" in box.post("fork", children=[{}] * 257).refused(413, "too_large")
    reply = box.api.try_create(volumes=[using(name, f"/{name}") for name in "abcde"])
    assert "limit is 4" in reply.refused(413, "too_large")


@pytest.mark.parametrize("name", BAD_NAMES, ids=ascii)
def test_a_bad_name_is_refused(box, name):
    box.post("templates", name=name).refused(400, "invalid_argument")
    box.api.request("POST", "/v1/volumes", {"name": name}).refused(400, "invalid_argument")


def test_the_longest_name_and_the_smallest_size_are_taken(box):
    name = "0._-" + "z" * 60
    assert box.promote(name)["name"] == box.api.create_volume(name, size_mb=16)["name"] == name
    for kind in ("templates", "volumes"):
        box.api.delete(kind, name).ok(204)

    reply = box.api.request("POST", "/v1/volumes", {"name": name, "size_mb": 15})
    assert "size_mb" in reply.refused(400, "invalid_argument")


@pytest.mark.parametrize("name", ["absent", "../state.db"])
def test_what_is_not_there_is_named(box, name):
    api = box.api
    wishes = [{"checkpoint": name}, {"template": name}, {"volumes": [using(name)]}]
    replies = [api.try_create(**wish) for wish in wishes]
    for kind in ("checkpoints", "templates", "volumes"):
        replies += [api.get(kind, name), api.delete(kind, name)]

    for reply in replies:
        assert name in reply.refused(404, "not_found")


@pytest.mark.parametrize("route", ["fork", "hibernate", "checkpoints", "templates"])
def test_a_sandbox_that_is_not_there_is_named(box, route):
    body = {"name": "app"} if route == "templates" else {}
    reply = box.api.request("POST", f"/v1/sandboxes/absent/{route}", body)
    assert "absent" in reply.refused(404, "not_found")


@pytest.mark.parametrize("route", ADMIN_ROUTES, ids=lambda route: " ".join(route[:2]))
def test_only_the_admin_has_snapshots_and_volumes(box, route):
    method, path, body = route
    request = (method, path.format(id=box.id), body)
    Api(box.api.url, None).request(*request).refused(401, "unauthenticated")
    Api(box.api.url, box.record["token"]).request(*request).refused(403, "permission_denied")


def test_a_sandboxes_token_hibernates_no_other(box):
    with box.api.create() as neighbour:
        reply = Api(box.api.url, neighbour.record["token"]).request("POST", f"{box.path}/hibernate")
        reply.refused(403, "permission_denied")
