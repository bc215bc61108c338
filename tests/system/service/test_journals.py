"""The audit and usage journals, and the log of requests."""

import json
import signal
import stat
import time
from contextlib import closing

import pytest
from harness.processes import until_sleepers
from harness.waiting import eventually
from service.observing import journal_file, lines_with, objects_in, tagged
from service.support import DISK_MB, MEMORY_MB, Service, service_config


@pytest.fixture(scope="module")
def config():
    return service_config() | {"log_format": "json"}


def audited(node, api, *request):
    """The line of that request, without what differs each time."""
    request_id, _ = tagged(api, *request)
    (line,) = lines_with(journal_file(node, "audit"), request_id=request_id)
    assert line.pop("version") == 1
    assert line.pop("duration_seconds") >= 0
    assert "T" in line.pop("time")
    del line["request_id"]
    return line


def logged(node, request_id):
    (line,) = lines_with(node.home / "node.log", request_id=request_id)
    return line


def test_the_audit_says_who_did_what_to_which_and_how_it_went(node, red, blue):
    as_red = {"actor": "tenant", "tenant": "red", "outcome": "ok"}
    created = audited(node, red, "POST", "/v1/sandboxes", {})
    (record,) = red.all("sandboxes")
    path, about = f"/v1/sandboxes/{record['id']}", {"sandbox_id": record["id"]}
    assert created == as_red | about | {"operation": "sandboxes.create"}

    taken = audited(node, red, "POST", f"{path}/checkpoints", {"name": "work"})
    assert taken == as_red | about | {"operation": "checkpoints.create", "name": "work"}

    removal = about | {"operation": "sandboxes.remove"}
    refused = {"actor": "tenant", "tenant": "blue", "outcome": "not_found"}
    assert audited(node, blue, "DELETE", path) == removal | refused
    assert audited(node, node.api, "DELETE", path) == removal | {"actor": "admin", "outcome": "ok"}


def test_the_audit_has_what_a_sandboxes_token_or_a_tool_does(node, red):
    box = red.create()
    line = audited(node, node.client(box.record["token"]), "GET", box.path)
    assert (line["actor"], line["sandbox_id"], line.get("tenant")) == ("sandbox", box.id, "red")

    arguments = {"sandbox_id": box.id, "command": "true"}
    request_id, _ = tagged(red, "POST", "/v1/tools/exec", arguments)
    lines = lines_with(journal_file(node, "audit"), request_id=request_id, sandbox_id=box.id)
    assert {line["tenant"] for line in lines} == {"red"}


@pytest.mark.parametrize(
    ("route", "name"), [("POST /v1/reload", "reload"), ("DELETE /v1/drain", "undrain")]
)
def test_the_audit_has_attempts_to_run_the_node(node, red, route, name):
    lines = [audited(node, api, *route.split()) for api in (red, node.api)]
    assert {line["operation"] for line in lines} == {f"service.{name}"}
    assert [line["outcome"] for line in lines] == ["permission_denied", "ok"]


def test_no_journal_or_log_has_arguments_or_tokens(node, red):
    with red.create(env={"PASSWORD": "hush"}) as box:
        box.output("echo hush")
        box.put("hush", b"hush").ok()
    lines_with(journal_file(node, "usage"), sandbox_id=box.id)
    lines_with(journal_file(node, "audit"), sandbox_id=box.id, operation="sandboxes.remove")

    journals = [journal_file(node, name) for name in ("audit", "usage")]
    for text in (node.log(), *(file.read_text() for file in journals)):
        assert box.id in text
        for private in ("hush", red.token, node.api.token, box.record["token"]):
            assert private not in text
    assert {stat.S_IMODE(file.stat().st_mode) for file in journals} == {0o600}


def test_usage_has_one_line_for_each_run_with_its_length(node, red):
    start = time.time()
    deleted, expired = red.create(labels={"job": "x"}), red.create(ttl_seconds=0.3)
    (line,) = lines_with(journal_file(node, "usage"), sandbox_id=expired.id)
    assert (line["ended_by"], line["ran_seconds"] >= 0.3) == ("expired", True)

    expired.remove()
    deleted.remove()
    (line,) = lines_with(journal_file(node, "usage"), sandbox_id=deleted.id)
    assert 0.3 <= line["ran_seconds"] <= time.time() - start
    shape = {"backend": "namespace", "cpus": 1, "memory_mb": MEMORY_MB, "disk_mb": DISK_MB}
    wanted = shape | {"version": 1, "tenant": "red", "ended_by": "deleted", "labels": {"job": "x"}}
    assert wanted.items() <= line.items()
    assert len(lines_with(journal_file(node, "usage"), sandbox_id=expired.id)) == 1


def test_rotation_keeps_the_newest_lines_whole_and_in_order(site, home):
    config = service_config(journal={"path": "kept", "max_bytes": 1024, "keep": 2})
    with Service(site, home, config) as node:
        for number in range(40):
            node.api.get("sandboxes", str(number))
            node.api.request("GET", "/metrics")  # It writes what is due.
        for _ in range(20):
            node.api.create().remove()
            node.api.request("GET", "/metrics")
        for number in range(40, 80):
            node.api.get("sandboxes", str(number))
            node.api.request("GET", "/metrics")

    names = [f"audit.jsonl{end}" for end in (".2", ".1", "")]
    assert sorted(path.name for path in home.glob("kept/audit*")) == sorted(names)
    assert all(1024 <= (home / "kept" / name).stat().st_size < 2048 for name in names[:2])
    assert (home / "kept/usage.jsonl.1").exists()

    lines = [line for name in names for line in objects_in(home / "kept" / name)]
    numbers = [int(line["sandbox_id"]) for line in lines if "sandbox_id" in line]
    assert numbers == list(range(numbers[0], 80)) and numbers[0] > 40


def test_a_stop_loses_no_line_and_half_a_line_spoils_no_other(site, home):
    with Service(site, home, service_config()) as node:
        audit = journal_file(node, "audit")
        last, _ = tagged(node.api, "GET", "/v1/sandboxes")
        assert node.stop(signal.SIGTERM) == 0
        assert objects_in(audit)[-1]["request_id"] == last

        audit.write_bytes(audit.read_bytes() + b'{"torn')
        node.start()
        tagged(node.api, "GET", "/v1/sandboxes")
        eventually(lambda: b'{"torn\n{"version":1,' in audit.read_bytes())


def test_a_journal_that_is_deleted_begins_again(node, red):
    journal_file(node, "audit").unlink()
    red.all("volumes")
    eventually(journal_file(node, "audit").exists)
    assert lines_with(journal_file(node, "audit"), tenant="red", operation="volumes.list")


def test_each_request_is_a_line_of_the_log_with_its_id(node, red):
    request_id, reply = tagged(red, "GET", "/v1/sandboxes/absent/files?path=private")
    assert reply.headers["X-Request-Id"] == request_id

    line = logged(node, request_id)
    wanted = {"message": "request", "level": "info", "tenant": "red", "method": "GET"}
    wanted |= {"path": "/v1/sandboxes/absent/files", "status": 404}
    assert wanted.items() <= line.items() and line["duration_ms"] >= 0
    for one in objects_in(node.home / "node.log"):
        assert one.keys() >= {"time", "level", "source", "message"}


def test_a_client_that_leaves_first_is_logged_and_audited(node, red):
    box = red.create()
    with closing(red.connect()) as connection:
        headers = red.headers() | {"X-Request-Id": "leaver"}
        connection.request(
            "POST", f"{box.path}/exec", json.dumps({"command": "sleep 999"}), headers
        )
        until_sleepers(box, 1)

    assert logged(node, "leaver")["status"] == 499
    (line,) = lines_with(journal_file(node, "audit"), request_id="leaver")
    assert line["outcome"] == "cancelled"


def test_every_reply_but_the_health_checks_has_an_id_of_its_own(node, red):
    replies = [
        red.request("GET", "/v1/sandboxes"),
        red.request("GET", "/nowhere"),
        red.request("POST", "/mcp", {}),
        node.api.request("GET", "/metrics"),
        node.client(None).request("GET", "/v1/sandboxes"),
    ]
    ids = [reply.headers["X-Request-Id"] for reply in replies]
    assert [logged(node, one)["status"] for one in ids] == [reply.status for reply in replies]
    assert "X-Request-Id" not in red.request("GET", "/healthz").headers


@pytest.mark.parametrize(
    ("given", "is_kept"),
    [("a" * 128, True), ("a" * 129, False), ("a b", False), ("caf\xe9", False), ("", False)],
    ids=["longest", "too long", "a space", "not ASCII", "empty"],
)
def test_a_callers_id_is_kept_only_if_it_is_plain(red, given, is_kept):
    answered = red.request("GET", "/v1/sandboxes", None, {"X-Request-Id": given}).headers
    assert answered["X-Request-Id"]
    assert (answered["X-Request-Id"] == given) == is_kept


def test_a_text_log_has_requests_only_at_debug(node, red):
    for level, is_logged in {"info": False, "debug": True}.items():
        node.reload(log_format="text", log_level=level)
        request_id, _ = tagged(red, "GET", "/v1/sandboxes")
        red.request("GET", "/healthz").ok()
        assert (request_id in node.log()) == is_logged
