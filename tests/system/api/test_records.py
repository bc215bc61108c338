"""Creating, reading, listing and deleting sandboxes."""

import re
from datetime import datetime, timedelta

import pytest
from harness.machines import listed_ids, machine_folder, plain_config
from harness.node import Node


def test_create_answers_with_the_fields_of_the_contract(box):
    record = box.record
    assert record["id"] and record["token"]
    assert (record["state"], record["source"]) == ("running", "cold")
    assert (record["backend"], record["isolation"]) == ("namespace", "namespace")
    assert re.fullmatch("sha256:[0-9a-f]{64}", record["image_digest"])
    assert (record["image"], record["cpus"], record["memory_mb"]) == ("base", 1, 1024)

    created, expires = (datetime.fromisoformat(record[at]) for at in ("created_at", "expires_at"))
    assert timedelta(hours=1) <= expires - created < timedelta(hours=1.5)


def test_get_gives_the_same_record_without_the_token(api, box):
    assert api.request("GET", box.path).ok() | {"token": box.record["token"]} == box.record


def test_a_create_needs_no_body(api):
    assert api.request("POST", "/v1/sandboxes").ok(201)["state"] == "running"


def test_a_deleted_sandbox_is_gone_with_its_machine(node, api):
    box = api.create()
    folder = machine_folder(node, box)
    assert api.request("DELETE", box.path).ok(204) is None

    assert not folder.exists()
    for reply in (api.request("GET", box.path), api.request("DELETE", box.path), box.try_exec(":")):
        assert box.id in reply.refused(404, "not_found")


def test_a_list_selects_by_every_label_given(api):
    both = api.create(labels={"team": "red", "note": "a=b & ü"})
    one = api.create(labels={"team": "red"})

    assert listed_ids(api, "?label=team=red") == [both.id, one.id]
    assert listed_ids(api, "?label=team=red&label=note=a%3Db+%26%20%C3%BC") == [both.id]
    assert listed_ids(api, "?label=team=re") == []


def test_paging_misses_nothing_while_earlier_pages_are_deleted(api):
    made = [api.create(labels={"paged": "yes"}).id for _ in range(5)]
    pages, cursor = [], ""
    while cursor is not None:
        page = api.request("GET", f"/v1/sandboxes?label=paged=yes&limit=2{cursor}").ok()
        pages.append([record["id"] for record in page["sandboxes"]])
        api.request("DELETE", f"/v1/sandboxes/{pages[-1][0]}").ok(204)
        cursor = f"&cursor={page['next_cursor']}" if "next_cursor" in page else None

    assert pages == [made[:2], made[2:4], made[4:]]


def test_delete_by_label_takes_only_those_that_match(api):
    doomed = [api.create(labels={"batch": "old"}).id for _ in range(2)]
    spared = api.create(labels={"batch": "new"})

    assert api.request("DELETE", "/v1/sandboxes?label=batch=old").ok() == {"deleted": doomed}
    assert listed_ids(api, "?label=batch=old") == []
    assert spared.output("echo here") == "here\n"


@pytest.mark.parametrize("query", ["", "?label=", "?label=team", "?lable=team=red"])
def test_a_missing_or_misspelt_selector_deletes_nothing(api, box, query):
    assert "label" in api.request("DELETE", f"/v1/sandboxes{query}").refused(
        400, "invalid_argument"
    )
    assert box.id in listed_ids(api)


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "limit=ten", "cursor=next"])
def test_a_bad_page_request_names_its_parameter(api, query):
    message = api.request("GET", f"/v1/sandboxes?{query}").refused(400, "invalid_argument")
    assert query.partition("=")[0] in message


@pytest.mark.parametrize(
    ("spec", "status", "code", "words"),
    [
        ({"backend": "namespce"}, 422, "unsupported", 'did you mean "namespace"'),
        ({"image": "bsae"}, 422, "image_unavailable", 'did you mean "base"'),
        ({"image": "../v1/built"}, 422, "image_unavailable", "there is no image"),
        ({"memory": 512}, 400, "invalid_argument", 'did you mean "memory_mb"'),
        ({"min_isolation": "kmv"}, 400, "invalid_argument", "kvm"),
        ({"min_isolation": "emulated-vm"}, 422, "unsupported", "gives only namespace"),
        ({"min_isolation": "kvm", "backend": "auto"}, 422, "unsupported", "only emulated-vm"),
        ({"cpus": "2"}, 400, "invalid_argument", '"cpus" must be a whole number'),
        ({"cpus": 1.5}, 400, "invalid_argument", '"cpus" must be a whole number'),
        ({"cpus": 0}, 400, "invalid_argument", '"cpus" must be at least 1'),
        ({"ttl_seconds": -1}, 400, "invalid_argument", '"ttl_seconds" must be at least 0'),
        ({"ttl_seconds": 1e300}, 400, "invalid_argument", '"ttl_seconds" must be at most'),
        ({"env": {"N": 1}}, 400, "invalid_argument", '"env.N" must be a string'),
        ({"env": {"A=B": ""}}, 400, "invalid_argument", '"A=B"'),
        ({"env": {"A": "\0"}}, 400, "invalid_argument", "NUL"),
        ({"backend": "microvm", "memory_mb": 64}, 400, "invalid_argument", "at least 192"),
        ({"egress": {"secrets": ["absent"]}}, 400, "invalid_argument", 'no secret "absent"'),
        ({"volumes": [{"name": "one", "path": "/one"}]}, 404, "not_found", 'no volume "one"'),
        ({"checkpoint": "one"}, 404, "not_found", 'no checkpoint "one"'),
        ({"template": "one"}, 404, "not_found", 'no template "one"'),
        ({"hibernate_after_seconds": 1}, 422, "unsupported", "microvm"),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_refused_create_names_the_cause_and_makes_nothing(api, spec, status, code, words):
    before = listed_ids(api)
    assert words in api.request("POST", "/v1/sandboxes", spec).refused(status, code)
    assert listed_ids(api) == before


def test_auto_prefers_namespaces_to_emulation_and_says_so(api):
    record = api.create(backend="auto", min_isolation="namespace").record
    assert (record["backend"], record["isolation"]) == ("namespace", "namespace")


def test_a_caller_cannot_go_below_the_operators_min_isolation(site, home):
    config = plain_config()
    config["defaults"]["min_isolation"] = "kvm"
    with Node(site, home, config) as node:
        reply = node.api.request("POST", "/v1/sandboxes", {"min_isolation": "namespace"})
        assert "min_isolation is kvm" in reply.refused(422, "unsupported")


def test_info_names_the_defaults_backends_and_plugins(api):
    info = api.info()
    assert info["defaults"]["backend"] == "namespace"
    assert {backend["name"] for backend in info["backends"]} == {"namespace", "microvm"}
    assert {plugin["name"]: plugin["state"] for plugin in info["plugins"]}["http"] == "running"


def test_a_wrong_method_names_the_right_ones(api, box):
    assert "takes POST" in api.request("GET", f"{box.path}/exec").refused(404, "not_found")
