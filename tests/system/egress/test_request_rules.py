"""Rules with ports, methods and paths."""

import pytest
from egress.asking import fetch, knock
from egress.own_node import *  # noqa: F403
from harness.egress import reaching
from harness.origins import Origin

API, OTHER = "api.example.test", "other.example.test"


@pytest.fixture(scope="module")
def node_options(authority):
    return {"proxy": reaching(API, OTHER, authority=authority)}


@pytest.fixture(params=["http", "https", "http-no-proxy", "https-no-proxy"])
def way(request):
    """An origin, and curl's options for getting there."""
    origin = request.getfixturevalue("secure" if "https" in request.param else "plain")
    return origin, ["--noproxy", "*"] if request.param.endswith("no-proxy") else []


def seen(origin):
    return [(request.method, request.target) for request in origin.requests]


def test_only_listed_ports_are_open_and_without_a_list_all_are(create, plain):
    with Origin() as second:
        box = create({"host": API, "ports": [plain.port]}, OTHER)
        assert knock(box, second.port, [API]) == {API: [403] * 3}
        assert second.connections == []

        assert knock(box, plain.port, [API, OTHER]) == {API: [200] * 3, OTHER: [200] * 3}
        assert knock(box, second.port, [OTHER]) == {OTHER: [200] * 3}


def test_only_listed_methods_pass(create, way):
    origin, options = way
    box = create({"host": API, "methods": ["get", "PUT"]})
    for method, status in {"GET": 200, "POST": 403, "PUT": 200, "DELETE": 403}.items():
        assert fetch(box, origin.url(API), "-X", method, *options).status == status, method
    assert seen(origin) == [("GET", "/"), ("PUT", "/")]


def test_only_listed_paths_pass(create, way):
    origin, options = way
    box = create({"host": API, "paths": ["/v1/*", "/status", "/repos/*/issues"]})
    good = ["/v1/", "/v1/a/b", "/%761/a", "/status?next=/../admin", "/repos/a/b/issues"]
    bad = ["/v1", "/v10/a", "/V1/a", "/status/a", "/admin?/v1/", "/repos/issues", "//v1/a"]

    statuses = {path: fetch(box, origin.url(API, path), *options).status for path in good + bad}
    assert statuses == dict.fromkeys(good, 200) | dict.fromkeys(bad, 403)
    assert seen(origin) == [("GET", path) for path in good]


def test_no_dot_segment_leads_out_of_a_path(create, secure):
    box = create({"host": API, "paths": ["/v1/*"]})
    for dots in ("../", "%2e%2E/", ".%2e/", "..%2f", "..%5c", "..\\", "..;/", "%252e%252e/"):
        answer = fetch(box, secure.url(API, f"/v1/{dots}admin"))
        assert (answer.status, "resolve it first" in answer.text) == (400, True), dots
    assert secure.requests == []

    assert fetch(box, secure.url(API, "/v1/a..b/...")).status == 200


def test_the_parts_of_two_rules_do_not_mix(create, secure):
    box = create(
        {"host": API, "methods": ["GET"], "paths": ["/read"]},
        {"host": API, "methods": ["POST"], "paths": ["/write"]},
        OTHER,
    )
    for method in ("GET", "POST"):
        for path in ("/read", "/write"):
            fetch(box, secure.url(API, path), "-X", method)
    assert seen(secure) == [("GET", "/read"), ("POST", "/write")]


def test_each_request_of_a_connection_is_decided(create, way):
    origin, options = way
    box = create({"host": API, "paths": ["/open"]})
    answer = fetch(box, origin.url(API, "/shut"), *options, origin.url(API, "/open"))

    assert f"GET {API}:{origin.port}/shut" in answer.denied()
    assert seen(origin) == [("GET", "/open")]


def test_what_is_not_http_cannot_slip_past_a_path(create, plain):
    box = create({"host": API, "paths": ["/open"]})
    script = f"""
import socket
peer = socket.create_connection(({API!r}, {plain.port}))
peer.sendall(b"\\r\\nGET /shut HTTP/1.0\\r\\n\\r\\n")
print(b"hello" in peer.makefile("rb").read())
"""
    assert box.output(["python3", "-c", script]) == "False\n"
    assert plain.requests == []
