"""Templates: a name that is replaced in one step, and that a pool can keep warm."""

import itertools

from harness.host import jail_folders
from harness.snapshots import MOST, stored_folders
from harness.waiting import eventually
from pool.support import wait_for_stock
from snapshots.support import at_once, each_backend, ids, own_node


def publish(box, edition):
    box.output(f"echo {edition} >edition")
    return box.promote("app")


def edition_of(box):
    return int(box.output("cat edition"))


def pooled(warm):
    return {"pools": [{"template": "app", "warm": warm}]}


def test_a_template_is_listed_apart_from_checkpoints_until_it_is_deleted(node, api, box):
    old, template = publish(box, 1), publish(box, 2)
    assert (template["name"], template["sandbox_id"]) == ("app", box.id)
    assert template["id"] != old["id"]
    assert api.get("templates", "app").ok() == template
    assert (api.all("templates"), api.all("checkpoints")) == ([template], [])
    eventually(lambda: {folder.name for folder in stored_folders(node)} == {template["id"]})

    made = api.create(template="app")
    assert made.record["template"] == "app"
    assert not {"parent_id", "checkpoint_id"} & made.record.keys()
    api.try_create(checkpoint="app").refused(404, "not_found")

    api.delete("templates", "app").ok(204)
    assert api.all("templates") == []
    api.try_create(template="app").refused(404, "not_found")
    assert edition_of(made) == 2


def test_creates_during_replacements_never_fail_and_never_get_an_older_one(site, home):
    with own_node(site, home, pool=pooled(2)) as node:
        box = node.api.create()
        publish(box, 0)
        published = [0]

        def replace():
            try:
                for edition in range(1, 9):
                    publish(box, edition)
                    published.append(edition)
            finally:
                published.append(None)

        def create():
            while (at_least := published[-1]) is not None:
                with node.api.create(template="app") as made:
                    assert edition_of(made) >= at_least

        at_once(lambda job: job(), [replace, create, create, create])
        assert edition_of(node.api.create(template="app")) == 8


@each_backend
def test_a_pool_follows_its_template_from_birth_to_deletion(site, home, backend):
    with own_node(site, home, pool=pooled(1)) as node:
        assert not node.api.info().get("pools")
        box = node.api.create(backend=backend, env={"FROM": "template"})
        assert publish(box, 1)["contents"] == MOST[backend]
        wait_for_stock(node, 1)
        assert node.api.info()["pools"][0]["shape"]["template"] == "app"

        publish(box, 2)
        assert edition_of(node.api.create(template="app")) == 2
        wait_for_stock(node, 1)
        warm = node.api.create(template="app")
        assert warm.record["source"] == "warm"
        assert warm.output("echo $(<edition) $FROM $(uname -n)") == f"2 template {warm.id}\n"

        wait_for_stock(node, 1)
        assert node.api.create(backend=backend).output("ls") == ""
        node.api.delete("templates", "app").ok(204)
        node.api.try_create(template="app").refused(404, "not_found")
        eventually(lambda: not node.api.info().get("pools"))


def test_fifty_creates_at_once_with_retries_get_one_sandbox_each(site, home):
    keys = sorted(itertools.chain(range(50), range(0, 50, 5)))
    with own_node(site, home, pool=pooled(10)) as node:
        with node.api.create(disk_mb=64) as box:
            publish(box, 7)
        wait_for_stock(node, 10)

        def create(key):
            headers = {"Idempotency-Key": str(key)}
            return node.api.request("POST", "/v1/sandboxes", {"template": "app"}, headers).ok(201)

        pairs = set(zip(keys, ids(at_once(create, keys)), strict=True))
        assert len(pairs) == 50
        assert sorted(ids(node.api.all("sandboxes"))) == sorted(one for _, one in pairs)

        node.api.delete("templates", "app").ok(204)
        eventually(lambda: len(jail_folders(node.data_dir)) == 50)
