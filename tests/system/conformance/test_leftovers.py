"""What a workload leaves on its disk is out of the host's reach, and goes with the sandbox."""

import stat

import pytest
from harness.host import jail_folders

TRAPS = """
cp /bin/dash setuid; chmod 6777 setuid
mkdir -p closed/inner; touch closed/inner/file; chmod 000 closed/inner closed
ln -s "$CANARY" link
"""


@pytest.fixture
def canary(node):
    path = node.site.own(node.home / "canary") / "file"
    path.write_text("untouched")
    return path


@pytest.fixture
def box(box, canary):
    box.output(["sh", "-ec", TRAPS], env={"CANARY": str(canary.parent)})
    return box


@pytest.mark.usefixtures("box")
def test_no_other_host_user_can_reach_a_sandboxes_files(node):
    folders = jail_folders(node.data_dir)
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in folders} == {0o700}
    assert not list(node.data_dir.rglob("setuid"))


def test_deleting_works_and_follows_no_link(node, box, canary):
    folders = jail_folders(node.data_dir)
    node.api.request("DELETE", box.path).ok(204)

    assert sum(not folder.exists() for folder in folders) == 1
    assert canary.read_text() == "untouched"
