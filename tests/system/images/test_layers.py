"""What an image's layers and configuration say is what its sandboxes see.

It stays so when a sandbox is committed, and that image is run.
"""

import pytest
from harness import oci
from harness.archives import file
from images import rich
from images.rich import stat

IMPORTED = ["namespace-root", "namespace-subuids", "microvm-root", "microvm-user", "container-runc"]
COMMITTED = ["namespace-root", "namespace-subuids", "microvm-root", "container-runc"]


@pytest.fixture(scope="module", params=IMPORTED + [f"{name}-committed" for name in COMMITTED])
def box(lone_node_for, request):
    node = lone_node_for(request.param.removesuffix("-committed"))
    oci.load(node.api, "rich", rich.rich_image())
    with node.api.create(image="rich") as imported:
        if request.param in IMPORTED:
            yield imported
            return
        imported.post("images", name="committed").ok(201)
    with node.api.create(image="committed", backend="namespace") as committed:
        yield committed


def names_in(box, folder):
    found = box.output(["find", folder, "-mindepth", "1", "-print0"], user="0")
    return sorted(name.removeprefix(f"{folder}/") for name in found.split("\0")[:-1])


def test_the_last_layer_wins(box):
    assert box.output("cat /order/file") == "upper"


def test_whiteouts_hide_files_and_trees_of_the_layers_below(box):
    assert names_in(box, "/gone") == ["again", "stays"]
    assert names_in(box, "/own") == ["file"]


@pytest.mark.parametrize("marker", ["before", "after"])
def test_an_opaque_folder_keeps_only_what_its_own_layer_has(box, marker):
    assert names_in(box, f"/{marker}") == ["inner", "inner/new", "new"]


def test_folders_merge_and_other_kinds_replace_each_other(box):
    assert names_in(box, "/merged") == ["new", "old"]
    kinds = {"/to_folder": "directory", "/to_file": "regular file", "/to_link": "symbolic link"}
    assert stat(box, "%F", kinds) == kinds
    assert names_in(box, "/was_link") == ["own"]


def test_entries_go_through_a_link_to_a_folder(box):
    assert box.output("readlink /linked") == "real\n"
    assert names_in(box, "/real") == ["new", "old"]


def test_owners(box):
    assert stat(box, "%u:%g", rich.OWNERS) == rich.OWNERS


def test_modes(box):
    assert stat(box, "%a", rich.MODES) == rich.MODES
    assert box.output("cat /modes/none; ls /modes/closed", user="0") == "unreadinner\n"


def test_owners_and_modes_decide_who_may_read(box):
    assert box.output("cat /owned/private") == "mine"
    assert "Permission denied" in box.exec("cat /owned/private", user="1001")["stderr"]


def test_times(box):
    assert stat(box, "%Y", rich.TIMES) == {path: str(time) for path, time in rich.TIMES.items()}


def test_hard_links_within_and_across_layers(box):
    (shared,) = set(stat(box, "%h %i", ["/links/first", "/links/second", "/links/third"]).values())
    assert shared.startswith("3 ")
    assert box.output("cd /links; cat third replaced survivor") == "sharedmiddlelower"


def test_user_attributes(box):
    assert box.output("xattr /xattrs/file user.note") == "00ff"
    assert box.output("xattr /xattrs user.note") == b"folder".hex()


def test_capabilities(box):
    assert box.output("xattr /xattrs/capable security.capability") == rich.CAPABILITY.hex()


def test_a_fifo_is_kept_and_a_device_is_not(box):
    assert box.output("stat -c '%n %F' /special/*") == "/special/fifo fifo\n"


def test_odd_names(box):
    assert names_in(box, "/odd") == sorted(rich.ODD_NAMES)
    assert box.output(r"cat $(printf '/bytes/caf\351') /" + rich.LONG_PATH) == "latinlong"


def test_a_sparse_file(box):
    assert box.get("/sparse").body == b"end".rjust(rich.SPARSE_BYTES, b"\0")


def test_env_user_and_workdir(box):
    variables = set(box.output(["env"]).splitlines())
    assert variables >= {"PATH=/bin", "GREETING=a b=c", "EMPTY=", "TWICE=second", "HOME=/owned"}
    assert box.output("id -u; id -G; pwd") == "1000\n2000 3000\n/not/in/a/layer\n"


def test_a_commands_own_choices_come_first(box):
    chosen = {"env": {"GREETING": "mine"}, "user": "root", "cwd": "/odd"}
    assert box.output('echo "$GREETING" $(id -u) $(pwd)', **chosen) == "mine 0 /odd\n"


@pytest.mark.parametrize(
    ("user", "ids"), [("", "0 0"), ("7", "7 0"), ("7:8", "7 8"), ("app:extra", "1000 3000")]
)
def test_the_forms_of_user(lone_node_for, user, ids):
    api = lone_node_for("namespace-root").api
    accounts = file("etc/passwd", b"app:x:1000:2000:::\n"), file("etc/group", b"extra:x:3000:\n")
    oci.load(api, "user", oci.Image(oci.shell_layer(), oci.layer(*accounts), User=user))
    with api.create(image="user") as box:
        assert box.output("echo $(id -u) $(id -g)") == f"{ids}\n"


def test_a_user_that_the_image_lacks_is_named(node):
    oci.load(node.api, "stranger", oci.Image(oci.shell_layer(), User="stranger"))
    with node.api.create(image="stranger") as box:
        assert 'no user "stranger"' in box.try_exec("true").refused(400, "invalid_argument")
        assert box.output("id -u", user="root") == "0\n"
