"""Bad ids and arguments for processes, sessions, terminals, ports and language servers."""

import pytest
from harness.processes import list_processes, open_session, start
from harness.terminals import open_terminal
from harness.upgrades import UPGRADE_TO_TCP, UPGRADE_TO_WEBSOCKET

ROUTES_WITH_AN_ID = [
    ("GET", "/processes/{}", None, None),
    ("DELETE", "/processes/{}", None, None),
    ("POST", "/processes/{}/signal", {}, None),
    ("GET", "/processes/{}/logs", None, None),
    ("GET", "/processes/{}/attach", None, None),
    ("POST", "/processes/{}/stdin", b"text", None),
    ("GET", "/terminals/{}", None, UPGRADE_TO_WEBSOCKET),
    ("POST", "/terminals/{}/resize", {"rows": 1, "columns": 1}, None),
    ("POST", "/sessions/{}/exec", {"command": "true"}, None),
    ("DELETE", "/sessions/{}", None, None),
]

# Each ends with what the message must name.
BAD_ARGUMENTS = [
    ("POST", "/processes", {}, "argv"),
    ("POST", "/processes", {"argv": ["true"], "command": "true"}, "command"),
    ("POST", "/processes", {"argv": ["true"], "cwd": "/nowhere"}, "/nowhere"),
    ("POST", "/processes", {"argv": ["true"], "timeout_seconds": -1}, "timeout_seconds"),
    ("GET", "/processes?kind=daemon", None, "kind"),
    ("POST", "/processes/{process}/signal", {"signal": "STAHP"}, "STAHP"),
    ("POST", "/processes/{process}/signal", {"signal": "65"}, "65"),
    ("POST", "/processes/{process}/signal", {"process_id": "other"}, "process_id"),
    ("GET", "/processes/{process}/logs?offset=-1", None, "offset"),
    ("GET", "/processes/{process}/logs?offset=ten", None, "offset"),
    ("GET", "/processes/{process}/logs?offset=1", None, "offset"),
    ("GET", "/processes/{process}/logs?ofset=0", None, "ofset"),
    ("GET", "/processes/{process}/attach?offset=1&hang_up_on_close=true", None, "offset"),
    ("GET", "/processes/{process}/attach?hang_up_on_close=maybe", None, "hang_up_on_close"),
    ("POST", "/processes/{process}/stdin?offset=-1", b"text", "offset"),
    ("POST", "/processes/{terminal}/stdin?close=true", b"", "Ctrl-D"),
    ("POST", "/terminals", {"rows": 0}, "rows"),
    ("POST", "/terminals", {"columns": 65536}, "columns"),
    ("POST", "/terminals", {"cwd": "/nowhere"}, "/nowhere"),
    ("POST", "/terminals/{terminal}/resize", {"rows": 10}, "columns"),
    ("GET", "/terminals/{terminal}", None, "WebSocket"),
    ("POST", "/sessions", {"cwd": "/nowhere"}, "/nowhere"),
    ("POST", "/sessions", {"env": {"A=B": "c"}}, "A=B"),
    ("POST", "/sessions/{session}/exec", {}, "command"),
    ("POST", "/sessions/{session}/exec", {"command": "echo a\0b"}, "command"),
    ("POST", "/sessions/{session}/exec", {"command": ":", "timeout_seconds": -1}, "timeout"),
    ("POST", "/sessions/{process}/exec", {"command": "true"}, "is a process"),
    ("POST", "/terminals/{process}/resize", {"rows": 1, "columns": 1}, "is a process"),
    ("GET", "/processes/{session}/logs", None, "is a session"),
    ("POST", "/processes/{session}/stdin", b"exit\n", "is a session"),
    ("GET", "/ports/80", None, "Upgrade"),
    ("GET", "/language-servers/python", None, "Upgrade"),
    ("POST", "/previews", {}, "port"),
    ("POST", "/previews", {"port": 65536}, "port"),
    ("POST", "/previews", {"port": 80, "ttl_seconds": 0}, "ttl_seconds"),
]


def each(routes):
    return pytest.mark.parametrize("route", routes, ids=lambda route: " ".join(route[:2]))


@pytest.fixture(scope="module")
def ids(box):
    return {
        "process": start(box, ["cat"]).id,
        "terminal": open_terminal(box).id,
        "session": open_session(box).id,
    }


@each(ROUTES_WITH_AN_ID)
def test_an_unknown_id_is_not_found(box, ids, route):
    method, path, body, headers = route

    def ask(given):
        reply = box.api.request(method, box.path + path.format(given), body, headers)
        return reply.refused(404, "not_found")

    assert "nothing" in ask("nothing")
    for odd in (f"..%2Fjobs%2F{ids['process']}", "%ff", "%20", "x" * 500):
        ask(odd)


@each(BAD_ARGUMENTS)
def test_a_bad_argument_is_refused_by_name_and_changes_nothing(box, ids, route):
    method, path, body, named = route
    before = list_processes(box)
    reply = box.api.request(method, box.path + path.format(**ids), body)

    assert named in reply.refused(400, "invalid_argument")
    assert list_processes(box) == before


@pytest.mark.parametrize("port", ["0", "65536", "-1", "http", "80.0"])
def test_a_bad_port_is_refused(box, port):
    reply = box.api.request("GET", f"{box.path}/ports/{port}", headers=UPGRADE_TO_TCP)
    assert "port" in reply.refused(400, "invalid_argument")


def test_an_unknown_language_server_is_refused_with_the_nearest_name(box):
    reply = box.api.request("GET", f"{box.path}/language-servers/pyton", headers=UPGRADE_TO_TCP)
    message = reply.refused(404, "not_found")
    assert "pyton" in message and "python" in message


@pytest.mark.parametrize("field", ["Sec-WebSocket-Key", "Sec-WebSocket-Version"])
def test_an_incomplete_handshake_is_refused(box, ids, field):
    headers = {name: value for name, value in UPGRADE_TO_WEBSOCKET.items() if name != field}
    reply = box.api.request("GET", f"{box.path}/terminals/{ids['terminal']}", headers=headers)
    assert "WebSocket" in reply.refused(400, "invalid_argument")


def test_what_has_ended_takes_no_more_orders(box):
    terminal = open_terminal(box, argv=["true"])
    terminal.wait()
    for reply in (terminal.write(b"x"), terminal.resize(rows=1, columns=1), terminal.signal("INT")):
        assert "ended" in reply.refused(409, "conflict")
