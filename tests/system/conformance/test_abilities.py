"""A target says what it gives, and refuses what it cannot give."""

import pytest
from harness.users import IS_ROOT


@pytest.mark.core
def test_the_record_names_what_was_really_given(box, target):
    names = ("backend", "isolation", "transport")
    assert [box.record[name] for name in names] == [getattr(target, name) for name in names]
    assert box.record["state"] == "running"


@pytest.mark.core
@pytest.mark.skipif(not IS_ROOT, reason="a real user's subuids and cgroups are not ours to choose")
def test_the_node_uses_all_that_the_host_offers(abilities, target):
    assert abilities["users"] == target.has_users
    assert abilities["unenforced"] == list(target.unenforced)


def test_the_record_lists_the_limits_that_do_not_hold(box, abilities):
    assert box.record.get("unenforced", []) == abilities["unenforced"]


@pytest.mark.parametrize(("limit", "value"), [("memory_mb", 1024), ("cpus", 1)])
def test_an_explicit_limit_is_given_or_refused(node, abilities, limit, value):
    if limit in abilities["unenforced"]:
        reply = node.api.request("POST", "/v1/sandboxes", {limit: value})
        assert limit in reply.refused(422, "unsupported")
    else:
        with node.api.create(**{limit: value}) as box:
            assert box.record[limit] == value


@pytest.mark.backend("container")
def test_a_size_for_a_disk_that_has_no_bound_is_refused(node):
    assert "disk_mb" in node.api.try_create(disk_mb=64).refused(422, "unsupported")


def test_another_user_is_given_or_refused(box, abilities):
    if abilities["users"]:
        assert box.output("id -un", user="nobody") == "nobody\n"
    else:
        assert "subuids" in box.try_exec("id", user="nobody").refused(422, "unsupported")


def test_a_stronger_isolation_is_refused_not_imitated(node, target):
    if target.isolation == "kvm":
        pytest.skip("there is none stronger")

    reply = node.api.request("POST", "/v1/sandboxes", {"min_isolation": "kvm"})
    assert target.isolation in reply.refused(422, "unsupported")
