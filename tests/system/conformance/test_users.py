"""Commands as another user than the sandbox's root."""

import pytest
from harness.probes import stat_line


@pytest.fixture
def box(box, abilities):
    if not abilities["users"]:
        pytest.skip("this target has one uid; test_abilities checks its refusal")
    box.put("/etc/passwd", box.get("/etc/passwd").body + b"dev:x:1500:1500::/home/dev:\n").ok()
    box.put("/etc/group", box.get("/etc/group").body + b"dev:x:1500:\ncrew:x:1600:dev\n").ok()
    return box


def test_a_user_gets_their_groups_and_home(box):
    for user in ("dev", "1500"):
        assert (
            box.output("id -G; echo $UID $USER ~", user=user) == "1500 1600\n1500 dev /home/dev\n"
        )


def test_a_group_can_be_chosen_and_an_id_needs_no_account(box):
    assert box.output("id -g", user="dev:crew") == "1600\n"
    assert box.output("id -u; id -G", user="4321:8765") == "4321\n8765\n"


def test_an_unknown_user_or_group_is_refused_by_name(box):
    for user in ("stranger", "dev:stranger"):
        assert "stranger" in box.try_exec("id", user=user).refused(400, "invalid_argument")


def test_a_user_has_none_of_roots_rights(box):
    assert "Permission denied" in box.exec("cat /etc/shadow", user="dev")["stderr"]
    assert int(box.output("grep CapEff /proc/self/status", user="dev").split()[1], 16) == 0


def test_a_user_can_use_the_working_folder(box):
    assert box.output("tee made", user="dev", stdin="text\n") == "text\n"
    assert box.output(stat_line("%u", "made")) == "dev\n"


def test_a_user_can_open_their_own_streams_by_name(box):
    assert box.output("cat /dev/stdin >/dev/stdout", user="dev", stdin="text\n") == "text\n"


def test_an_upload_keeps_the_owner_of_the_file_that_it_replaces(box):
    box.output("touch theirs", user="dev:crew")
    box.put("/work/theirs", b"new").ok()
    assert box.output(stat_line("%u:%g", "theirs")) == "dev:crew\n"
