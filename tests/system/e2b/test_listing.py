"""Lists of sandboxes: their filters, order and pages. test_pausing.py has the filter by state."""

import pytest

from .support import all_pages, listed_ids, refusal

ODD = "50% a+b & c=d/é"


@pytest.fixture
def ids(e2b):
    """Oldest first."""
    wishes = [
        ("base", {"team": "red", "job": ODD}),
        ("small", {"team": "red"}),
        ("base", {"team": "blue"}),
    ]
    return [e2b.Sandbox.create(name, metadata=metadata).sandbox_id for name, metadata in wishes]


def test_the_newest_comes_first_unless_asked(e2b, ids):
    assert listed_ids(e2b.Sandbox.list()) == ids[::-1]
    assert listed_ids(e2b.Sandbox.list(order="asc")) == ids


def test_filters_select(e2b, ids):
    def selected(**query):
        return listed_ids(e2b.Sandbox.list(e2b.SandboxQuery(**query), order="asc"))

    assert selected(metadata={"team": "red"}) == ids[:2]
    assert selected(metadata={"team": "red", "job": ODD}) == ids[:1]
    assert selected(metadata={"team": "green"}) == []
    assert selected(template="small") == [ids[1]]
    assert selected(template="base", metadata={"team": "blue"}) == [ids[2]]
    assert selected(started_after=e2b.Sandbox.get_info(ids[1]).started_at) == ids[1:]


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_pages_hold_each_sandbox_once(e2b, ids, order):
    expected = ids if order == "asc" else ids[::-1]
    pages = all_pages(e2b.Sandbox.list(limit=2, order=order))
    assert [[one.sandbox_id for one in page] for page in pages] == [expected[:2], expected[2:]]


def test_a_kill_between_pages_hides_no_other_sandbox(e2b, ids):
    paginator = e2b.Sandbox.list(limit=1, order="asc")
    (first,) = paginator.next_items()
    e2b.Sandbox.kill(first.sandbox_id)

    assert listed_ids(e2b.Sandbox.list(next_token=paginator.next_token, order="asc")) == ids[1:]
    assert listed_ids(e2b.Sandbox.list(order="asc")) == ids[1:]


def test_the_route_without_pages_is_served_too(node, ids):
    listed = node.request("GET", "/sandboxes", headers={"X-API-Key": node.key()}).ok()
    assert sorted(one["sandboxID"] for one in listed) == sorted(ids)


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=many", "nextToken=%25", "state=asleep", "startedAfter=today"]
)
def test_a_bad_query_is_refused(node, query):
    refusal(node.request("GET", f"/v2/sandboxes?{query}", headers={"X-API-Key": node.key()}), 400)
