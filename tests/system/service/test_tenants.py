"""What belongs to whom, when tenants use the same names."""

import json
import signal

import pytest
from harness.api import Sandbox
from harness.machines import listed_ids
from harness.snapshots import using
from harness.terminals import open_terminal
from harness.waiting import eventually
from service.support import MEMORY_MB, Service, holdings, over_quota, printed, token_of


def marked(api, mark, **spec):
    box = api.create(**spec)
    box.put("mark", mark.encode()).ok()
    return box


def owners(api, kind):
    return sorted(record.get("tenant", "") for record in api.all(kind))


def test_a_tenant_lists_its_own_sandboxes_and_the_admin_all(node, red, blue):
    ids = [api.create(labels={"job": "x"}).id for api in (red, blue, node.api, red)]

    assert listed_ids(red) == listed_ids(red, "?label=job=x") == [ids[0], ids[3]]
    assert [one.get("tenant") for one in node.api.all("sandboxes")] == ["red", "blue", None, "red"]

    page = red.request("GET", "/v1/sandboxes?limit=1").ok()
    assert listed_ids(red, f"?cursor={page['next_cursor']}") == [ids[3]]
    assert "next_cursor" not in blue.request("GET", "/v1/sandboxes?limit=1").ok()


def test_deleting_by_label_spares_the_others(node, red, blue):
    ids = [api.create(labels={"job": "x"}).id for api in (red, blue, node.api)]
    assert red.request("DELETE", "/v1/sandboxes?label=job=x").ok()["deleted"] == ids[:1]
    assert listed_ids(node.api) == ids[1:]


def test_a_tenant_cannot_create_in_anothers_name(red, blue):
    red.try_create(tenant="blue").refused(400, "invalid_argument")
    assert red.create(labels={"tenant": "blue"}).record["tenant"] == "red"
    assert listed_ids(blue) == []


def test_an_expired_sandbox_is_known_only_to_its_tenant(red, blue):
    box = red.create(ttl_seconds=0.1)
    eventually(lambda: red.request("GET", box.path).status == 410)
    blue.request("GET", box.path).refused(404, "not_found")
    blue.request("DELETE", box.path).refused(404, "not_found")
    red.request("GET", box.path).refused(410, "sandbox_expired")


def test_idempotency_keys_are_each_callers_own(node, red, blue):
    def create(api, key="key", **spec):
        return api.request("POST", "/v1/sandboxes", spec, {"Idempotency-Key": key}).ok(201)["id"]

    first = create(red)
    ids = [first, create(blue, ttl_seconds=600), create(node.api), create(node.api, "red/key")]
    assert len(set(ids)) == 4
    assert create(red) == first


@pytest.mark.parametrize("kind", ["checkpoint", "template"])
def test_one_name_gives_each_caller_its_own_snapshot(node, red, blue, kind):
    callers = {"red": red, "blue": blue, "admin": node.api}
    for mark, api in callers.items():
        marked(api, mark).post(f"{kind}s", name="work").ok(201)
    for mark, api in callers.items():
        assert api.create(**{kind: "work"}).get("mark").body.decode() == mark

    red.delete(f"{kind}s", "work").ok(204)
    assert owners(node.api, f"{kind}s") == ["", "blue"]
    assert owners(blue, f"{kind}s") == ["blue"]


def test_one_name_gives_each_tenant_its_own_volume(node, red, blue):
    for api in (red, blue):
        api.create_volume("data")
    writer, other = (api.create(volumes=[using("data")]) for api in (red, blue))
    writer.output("echo red >/data/mark")

    assert other.get("/data/mark").status == 404
    assert writer.record["volumes"] == [using("data")]
    assert blue.get("volumes", "data").ok()["writer"] == other.id
    assert node.api.get("volumes", "red/data").ok()["writer"] == writer.id
    node.api.get("volumes", "data").refused(404, "not_found")


def test_a_create_cannot_draw_on_what_is_anothers(node, red, blue):
    for api in (red, node.api):
        box = api.create()
        by_id = {"checkpoint": box.checkpoint(name="work")["id"]}
        box.promote("work")
        api.create_volume("work")
        blue.try_create(**by_id).refused(404, "not_found")
        assert blue.all("checkpoints", sandbox_id=box.id) == []

    for name in ("work", "red/work", "../red/work", "../work", "/work"):
        for spec in ({"checkpoint": name}, {"template": name}, {"volumes": [using(name)]}):
            blue.try_create(**spec).refused(404, "not_found")
    assert "work" not in blue.try_create(template="worm").refused(404, "not_found")

    blue.request("POST", "/v1/volumes", {"name": "red/new"}).refused(400, "invalid_argument")
    blue.create().post("templates", name="red/work").refused(400, "invalid_argument")


def test_a_snapshot_is_the_takers_and_a_fork_is_the_parents(node, red):
    box = Sandbox(node.api, marked(red, "red").record)
    checkpoint = box.checkpoint()
    (child,) = box.fork()

    assert "tenant" not in checkpoint
    assert red.all("checkpoints") == []
    assert "parent_id" not in Sandbox(red, box.record).checkpoint()
    assert listed_ids(red) == [box.id, child.id]


def test_the_admin_reaches_a_tenants_template_by_both_names(node, red):
    marked(red, "red").promote("work")
    box = node.api.create(template="red/work")
    assert (box.get("mark").body, box.record.get("tenant")) == (b"red", None)


def test_the_operator_lends_a_template_which_stays_its_own(node, blue):
    marked(node.api, "lent").promote("shared")
    marked(blue, "blue").promote("theirs")
    borrower = node.enrol(templates=["shared", "blue/theirs"])

    assert [one["name"] for one in borrower.all("templates")] == ["shared"]
    assert borrower.create(template="shared").get("mark").body == b"lent"
    borrower.delete("templates", "shared").refused(403, "permission_denied")
    borrower.try_create(template="blue/theirs").refused(404, "not_found")
    blue.try_create(template="shared").refused(404, "not_found")

    marked(borrower, "own").promote("shared")
    assert borrower.create(template="shared").get("mark").body == b"own"
    assert node.api.create(template="shared").get("mark").body == b"lent"


def test_a_tenant_uses_its_terminals_over_a_websocket(red):
    with open_terminal(red.create(), argv=["cat"]).join() as screen:
        screen.type("hello\n")
        assert screen.expect("hello") == "hello"


def test_a_tenant_is_told_of_backends_and_images_but_not_of_plugins(node, red):
    image = red.create().record["image"]
    assert not red.info().get("plugins") and node.api.info()["plugins"]
    assert red.info()["backends"] == node.api.info()["backends"]
    assert red.get("images", image).ok()["name"] == image


def test_the_command_line_works_with_a_tenants_token(node, red, blue):
    own, other = red.create(), blue.create()
    assert [one["id"] for one in json.loads(printed(node.cli_as(red, "ls", "--json")))] == [own.id]
    assert printed(node.cli_as(red, "exec", own.id, "--", "echo", "hi")) == "hi\n"
    assert b"there is no sandbox" in node.cli_as(red, "exec", other.id, "--", "true").stderr


def test_owners_and_holdings_outlast_a_crash_and_no_file_has_a_token(site, home, config):
    with Service(site, home, config) as node:
        red = node.enrol("red", max_sandboxes=1)
        box = red.create()
        box.checkpoint()
        box.promote("work")
        red.create_volume("data")
        before = holdings(red)

        node.stop(signal.SIGKILL)
        node.start()
        red, blue = node.tenant("red"), node.tenant("blue")
        assert holdings(red) | {"requests": 0} == before | {"requests": 0}
        assert before["memory_mb"] == MEMORY_MB
        over_quota(red.try_create())
        for kind in ("sandboxes", "checkpoints", "templates", "volumes"):
            assert (owners(red, kind), owners(blue, kind)) == (["red"], [])

        written = [home / "node.log", *node.data_dir.glob("*"), *home.glob("data/*/journal/*")]
        for file in filter(lambda path: path.is_file(), written):
            assert token_of("red").encode() not in file.read_bytes(), file
        node.clear()
