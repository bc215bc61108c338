"""A sandbox's token opens the processes, ports and servers of that sandbox and of no other."""

import pytest
from harness.api import Api
from harness.previews import start_app
from harness.processes import list_processes, open_session, start
from harness.terminals import Screen, open_terminal
from harness.upgrades import UPGRADE_TO_TCP, UPGRADE_TO_WEBSOCKET, websocket
from websockets.exceptions import InvalidStatus

# Each ends with its status for the sandbox's own token.
ROUTES = [
    ("POST", "/processes", {"argv": ["cat"]}, None, 201),
    ("GET", "/processes", None, None, 200),
    ("GET", "/processes/{process}", None, None, 200),
    ("POST", "/processes/{process}/signal", {"signal": "CONT"}, None, 200),
    ("POST", "/processes/{process}/stdin", b"text", None, 200),
    ("GET", "/processes/{process}/logs", None, None, 200),
    ("GET", "/processes/{ended}/attach", None, None, 200),
    ("DELETE", "/processes/{spare}", None, None, 204),
    ("POST", "/terminals", {}, None, 201),
    ("GET", "/terminals/{terminal}", None, UPGRADE_TO_WEBSOCKET, 101),
    ("POST", "/terminals/{terminal}/resize", {"rows": 9, "columns": 9}, None, 204),
    ("POST", "/sessions", {}, None, 201),
    ("POST", "/sessions/{session}/exec", {"command": "true"}, None, 200),
    ("DELETE", "/sessions/{spare_session}", None, None, 204),
    ("GET", "/ports/{port}", None, UPGRADE_TO_TCP, 101),
    ("GET", "/ports/{port}", None, UPGRADE_TO_WEBSOCKET, 101),
    ("POST", "/previews", {"port": 80}, None, 201),
    ("GET", "/language-servers", None, None, 200),
    ("GET", "/language-servers/go", None, UPGRADE_TO_TCP, 422),
    ("GET", "/usage", None, None, 200),
]


@pytest.fixture(scope="module")
def neighbour(node):
    return node.api.create()


@pytest.fixture(scope="module")
def names(box):
    ended = start(box, ["true"])
    ended.wait()
    return {
        "ended": ended.id,
        "process": start(box, ["cat"]).id,
        "spare": start(box, ["cat"]).id,
        "terminal": open_terminal(box).id,
        "session": open_session(box).id,
        "spare_session": open_session(box).id,
        "port": start_app(box),
    }


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: " ".join(route[:2]))
def test_a_route_takes_the_sandboxes_own_token_and_not_anothers(box, neighbour, names, route):
    method, path, body, headers, status = route

    def call(token):
        client = Api(box.api.url, token)
        return client.request(method, box.path + path.format(**names), body, headers)

    before = list_processes(box)
    call(None).refused(401, "unauthenticated")
    call(neighbour.record["token"]).refused(403, "permission_denied")
    assert list_processes(box) == before
    assert call(box.record["token"]).status == status


def test_a_process_id_means_nothing_in_another_sandbox(api, neighbour, names):
    api.request("GET", f"{neighbour.path}/processes/{names['process']}").refused(404, "not_found")


def test_a_browser_gives_its_token_as_a_subprotocol(api, box, neighbour, names):
    def join(token):
        route = f"{box.path}/terminals/{names['terminal']}"
        return websocket(Api(api.url, None), route, subprotocols=["cloche", f"bearer.{token}"])

    with join(box.record["token"]) as connection:
        assert connection.subprotocol == "cloche"
        screen = Screen(connection)
        screen.type("echo $((6 * 7))\r")
        screen.expect("42")

    for token, status in [("wrong", 401), (neighbour.record["token"], 403)]:
        with pytest.raises(InvalidStatus, match=str(status)), join(token):
            pass
