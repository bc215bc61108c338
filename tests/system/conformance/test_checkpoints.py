"""A checkpoint or a template keeps a sandbox as it was, and a disk is kept in every detail."""

import pytest
from harness.probes import count_processes, stat_line
from harness.snapshots import MOST, cleared  # noqa: F401

pytestmark = pytest.mark.usefixtures("cleared")

ODDITIES = r"""
mkdir -p tree/empty tree/closed /opt/new; cd tree
echo a >plain; ln plain link; ln plain /opt/new/far; ln -s ../nowhere dangling; mkfifo pipe
echo b >closed/secret; chmod 000 closed/secret closed
echo c >setuid; chmod 6751 setuid; chmod 1777 empty
for name in $'two\nlines' $'\xff\xfe' --x ' ' .wh.plain .wh..wh..opq $(printf 'é%.0s' {1..127}); do
  echo d >"./$name"
done
deep=$(printf 'folder-with-a-long-name/%.0s' {1..20}); mkdir -p $deep; ln -s $deep $deep/back
echo start >holes; echo end | dd of=holes bs=1M seek=7 status=none; truncate -s 10M holes
touch -d @1000000000 plain link /opt/new/far empty
rm /etc/issue; rm -r /etc/skel /etc/apt; mkdir /etc/apt; echo e >/etc/apt/only
rm /etc/debian_version; mkdir /etc/debian_version; chmod 600 /etc/profile; mv /etc/shells /etc/moved
python3 -Sc 'import os; os.setxattr("plain", "user.note", b"\0\xff")' || true
"""
OWNERS = "cd tree; chown 1000:1234 plain link /opt/new/far empty; chown -h 65534:7 dangling"

# A folder's size, and in an overlay its count of links, depend on its history.
DESCRIBE = r"""
cd tree
find . /opt/new ! -type d -printf '%p %M %U:%G %n %s %Ts %l\n' -o -printf '%p %M %U:%G %Ts\n' |
  cat -v | LC_ALL=C sort
find /etc/{apt,skel,issue,debian_version,profile,shells,moved} -printf '%p %M\n' 2>&1
cat plain closed/secret /etc/moved; head -c5 holes; dd if=holes skip=14336 count=1 status=none
python3 -Sc 'import os; print(os.getxattr("plain", "user.note"))' 2>&1 || true
"""


def test_branches_start_from_that_moment_and_need_neither_it_nor_the_parent(node, target):
    parent = node.api.create(env={"A": "parent", "B": "parent"})
    parent.output("echo early >log")
    checkpoint = parent.checkpoint()
    parent.output("echo late >>log")
    template = parent.promote("kept")
    assert checkpoint["contents"] == template["contents"] == MOST[target.backend]
    parent.remove()

    first = node.api.create(checkpoint=checkpoint["id"], env={"B": "branch"})
    first.output("echo first >>log; sync")
    second = node.api.create(checkpoint=checkpoint["id"])
    third = node.api.create(template="kept")
    node.api.delete("checkpoints", checkpoint["id"]).ok(204)
    node.api.delete("templates", "kept").ok(204)

    look = "sync; dd if=log iflag=nocache count=0 status=none; echo $(<log) $A $B $(uname -n)"
    assert first.output(look) == f"early first parent branch {first.id}\n"
    assert second.output(look) == f"early parent parent {second.id}\n"
    assert third.output(look) == f"early late parent parent {third.id}\n"
    assert second.fork()[0].output("cat log") == "early\n"


# The test of every detail does without these two, so that it checks the rest where they fail.
def test_a_change_through_one_name_of_a_file_shows_through_the_other(box):
    box.output("echo a >one; ln one other; chmod 600 one; echo more >>one")
    assert box.output(stat_line("%m %s", "other")) == "600 7\n"


def test_a_file_can_have_an_extended_attribute(box):
    script = "import os; os.setxattr('.', 'user.a', b'b'); print(os.getxattr('.', 'user.a'))"
    assert box.output(["python3", "-Sc", script]) == "b'b'\n"


def test_a_disk_snapshot_keeps_every_detail_and_no_process(node, box, abilities):
    box.output(["bash", "-ec", ODDITIES])
    if abilities["users"]:
        box.output(["bash", "-ec", OWNERS])
    box.output("touch /dev/shm/passing; sleep 3000 &")
    description = box.output(DESCRIBE)

    checkpoint = box.checkpoint(contents="disk")
    branch = node.api.create(checkpoint=checkpoint["id"])
    assert checkpoint["contents"] == "disk"
    assert branch.output(DESCRIBE) == description

    assert branch.output("[ tree/link -ef /opt/new/far ] && cat /opt/new/far") == "a\n"
    assert branch.output("cd /dev/shm; ls; uname -n") == f"{branch.id}\n"
    assert (count_processes(box, "sleep"), count_processes(branch, "sleep")) == (1, 0)


@pytest.mark.targets("namespace-root", "microvm-root", "container-runc", "container-runsc")
def test_the_holes_of_a_file_take_no_room_in_a_snapshot_or_a_branch(node, box):
    box.output("echo end | dd of=holes bs=1M seek=700 status=none; truncate -s 1G holes")
    checkpoint = box.checkpoint(contents="disk")
    assert checkpoint["size_bytes"] < 200 << 20

    branch = node.api.create(checkpoint=checkpoint["id"])
    size, blocks = map(int, branch.output(stat_line("%s %b", "holes")).split())
    assert (size, blocks < 1000) == (1 << 30, True)


@pytest.mark.backend("namespace", "container")
def test_deletions_from_the_image_last_through_generations(box):
    box.output("rm -r /etc/issue /etc/apt /etc/skel; mkdir /etc/apt")
    (child,) = box.fork()
    child.output("mkdir /etc/skel; rm /etc/shells; touch /etc/apt/new")

    (grandchild,) = child.fork()
    found = grandchild.exec("find /etc/{issue,shells,apt,skel}")["stdout"]
    assert found.split() == ["/etc/apt", "/etc/apt/new", "/etc/skel"]
