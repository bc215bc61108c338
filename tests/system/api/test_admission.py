"""Retried creates, and creates on a node that is full."""

import json
import select
from concurrent.futures import ThreadPoolExecutor

import pytest
from api.wire import Wire, head
from harness.host import jail_folders
from harness.machines import listed_ids, plain_node
from harness.waiting import eventually


def create(api, key, **spec):
    return api.request("POST", "/v1/sandboxes", spec, {"Idempotency-Key": key})


def begin_create(api, **spec):
    body = json.dumps(spec).encode()
    wire = Wire(api)
    wire.send(head(api, "POST", "/v1/sandboxes", f"Content-Length: {len(body)}") + body)
    return wire


@pytest.fixture
def small(site, home):
    with plain_node(site, home, {"max_sandboxes": 1}) as node:
        yield node


def test_retries_at_once_get_one_sandbox_and_its_token(api):
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(lambda _: create(api, "once", labels={"k": "once"}).ok(201), range(8))
        ((sandbox_id, _token),) = {(record["id"], record["token"]) for record in replies}
    assert listed_ids(api, "?label=k=once") == [sandbox_id]


def test_a_key_cannot_be_reused_for_another_request(api):
    create(api, "reused", ttl_seconds=600).ok(201)
    assert "idempotency key" in create(api, "reused", ttl_seconds=601).refused(409, "conflict")


def test_a_failed_create_does_not_use_up_its_key(api):
    create(api, "failed", image="missing").refused(422, "image_unavailable")
    create(api, "failed").ok(201)


def test_a_key_is_free_again_once_its_sandbox_is_deleted(api):
    first = create(api, "freed").ok(201)["id"]
    api.request("DELETE", f"/v1/sandboxes/{first}").ok(204)
    assert create(api, "freed").ok(201)["id"] != first


def test_keys_that_differ_never_share_a_sandbox(api):
    replies = [create(api, key) for key in ("caf\xe9", "caf\xe8", "", "")]
    ids = [reply.json()["id"] for reply in replies if reply.status != 400]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize("spec", [{}, {"wait_seconds": 0.2}], ids=["at once", "after waiting"])
def test_a_full_node_says_when_and_how_to_retry(small, spec):
    small.api.create()
    reply = small.api.request("POST", "/v1/sandboxes", spec)

    assert "limits.max_sandboxes" in reply.refused(503, "no_capacity")
    assert reply.json()["error"]["retryable"]
    assert int(reply.headers["Retry-After"]) >= 1


def test_a_retry_is_answered_even_by_a_full_node(small):
    assert create(small.api, "key").ok(201) == create(small.api, "key").ok(201)


def test_a_waiting_create_takes_the_place_that_a_delete_frees(small):
    first = small.api.create()
    with begin_create(small.api, wait_seconds=600) as waiter:
        assert listed_ids(small.api) == [first.id]
        assert not select.select([waiter.socket], [], [], 0)[0]

        small.api.request("DELETE", first.path).ok(204)
        assert [waiter.reply().ok(201)["id"]] == listed_ids(small.api)


def test_expiry_and_failure_both_give_their_place_back(small):
    small.api.create(ttl_seconds=0.1)
    failing = {"image": "missing", "wait_seconds": 60}
    small.api.request("POST", "/v1/sandboxes", failing).refused(422, "image_unavailable")
    assert small.api.create().output("echo here") == "here\n"


def test_creates_whose_callers_hang_up_leak_no_place_and_no_machine(small):
    for _ in range(10):
        with begin_create(small.api, ttl_seconds=0.1, wait_seconds=600):
            small.api.request("GET", "/healthz").ok()

    small.api.create(wait_seconds=60)
    eventually(lambda: len(jail_folders(small.data_dir)) == 1)
