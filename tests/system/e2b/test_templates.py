"""What a template's name stands for, and snapshots and forks of a disk."""

import pytest
from harness import users

from .nodes import E2bNode
from .support import all_pages, output, seconds_left


def snapshot_ids(paginator):
    return [one.snapshot_id for page in all_pages(paginator) for one in page]


@pytest.mark.parametrize("template", ["base", "code-interpreter-v1"])
def test_the_usual_templates_have_the_user_and_its_home(e2b, template):
    box = e2b.Sandbox.create(template)
    script = "whoami; pwd; echo $HOME; stat -c %U ."
    assert output(box, script).split() == ["user", "/home/user", "/home/user", "user"]
    assert output(box, script, user="root").split() == ["root", "/root", "/root", "root"]


def test_the_config_names_templates(e2b):
    info = e2b.Sandbox.create("small").get_info()
    assert (info.name, info.memory_mb) == ("small", 128)


def test_cloches_templates_are_found_by_name(e2b, node):
    with node.native().create() as source:
        source.put("/opt/origin", b"a template").ok()
        source.promote("prepared")

    box = e2b.Sandbox.create("prepared")
    assert output(box, "whoami; cat /opt/origin") == "user\na template"


def test_cloches_images_are_found_by_name(e2b, node):
    (image,) = {one["digest"] for one in node.api.all("images") if one.get("name") == "base"}
    box = e2b.Sandbox.create(image)
    assert box.get_info().template_id == image
    assert output(box, "whoami") == "user\n"


def test_an_unknown_template_is_named_in_the_error(e2b):
    with pytest.raises(e2b.SandboxException, match=r"^404.*no-such-thing"):
        e2b.Sandbox.create("no-such-thing")


def test_a_snapshot_starts_sandboxes_until_it_is_deleted(e2b, box):
    box.files.write("note", "before")
    snapshot = box.create_snapshot().snapshot_id
    box.files.write("note", "after")
    assert snapshot_ids(box.list_snapshots()) == [snapshot]

    copy = e2b.Sandbox.create(snapshot)
    assert output(copy, "cat note; stat -c ' %U' note") == "before user\n"
    assert snapshot_ids(copy.list_snapshots()) == []

    assert e2b.Sandbox.delete_snapshot(snapshot) is True
    assert e2b.Sandbox.delete_snapshot(snapshot) is False
    with pytest.raises(e2b.SandboxException, match=r"^404"):
        e2b.Sandbox.create(snapshot)


def test_the_next_snapshot_of_a_name_replaces_the_last(e2b, box):
    for version in ("one", "two"):
        box.files.write("version", version)
        snapshot = box.create_snapshot("nightly")
    box.kill()

    assert snapshot.names == ["nightly"]
    assert snapshot_ids(e2b.Sandbox.list_snapshots(name="nightly")) == [snapshot.snapshot_id]
    for name in ("nightly", "nightly:default", snapshot.snapshot_id):
        assert e2b.Sandbox.create(name).files.read("version") == "two"
    assert e2b.Sandbox.delete_snapshot(snapshot.snapshot_id) is True


def test_snapshots_come_in_pages(box):
    taken = [box.create_snapshot().snapshot_id for _ in range(3)]
    assert [len(page) for page in all_pages(box.list_snapshots(limit=2))] == [2, 1]
    assert snapshot_ids(box.list_snapshots(limit=2)) == taken[::-1]


def test_forks_have_the_disk_and_go_their_own_ways(e2b):
    parent = e2b.Sandbox.create(envs={"COLOUR": "teal"}, metadata={"job": "search"})
    parent.files.write("note", "shared")
    first, second = parent.fork(count=2, timeout=700)
    first.files.write("note", "changed")

    notes = [one.files.read("note") for one in (parent, first, second)]
    assert notes == ["shared", "changed", "shared"]
    assert output(second, "whoami; echo $COLOUR") == "user\nteal\n"
    assert second.get_info().metadata == {"job": "search"}
    assert seconds_left(second) == pytest.approx(700, abs=10)


def test_a_backend_without_hibernation_refuses_what_needs_it(e2b, box):
    calls = (
        box.pause,
        lambda: box.create_snapshot(mode="full"),
        lambda: e2b.Sandbox.create(lifecycle={"on_timeout": "pause"}),
    )
    for call in calls:
        with pytest.raises(e2b.SandboxException, match=r"^501.*namespace"):
            call()
    assert box.is_running()


class TestWithOneUid:
    @pytest.fixture
    def node(self, site, home):
        with E2bNode(users.with_one_uid(site, home) if users.IS_ROOT else site, home) as running:
            yield running

    def test_user_is_root_with_its_own_home(self, notebook):
        assert output(notebook, "id -u; pwd; echo $HOME") == "0\n/home/user\n/home/user\n"
        assert notebook.files.write("note", "mine").path == "/home/user/note"
        assert notebook.run_code("open('note').read()").text == "mine"
