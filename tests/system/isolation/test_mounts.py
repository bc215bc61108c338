"""A folder that the operator shares gives a sandbox that folder, and no more of the host."""

import os
import stat

import pytest
from harness.machines import write_config

pytestmark = pytest.mark.backend("namespace", "container")

CHANGES = ["echo new >data", "touch new", "rm data", "chmod 777 data", "mv data moved"]


@pytest.fixture
def own(node, home):
    """Makes a file, or with no content a folder, that only the node's user can open."""

    def own(name, content=None):
        path = home / name
        path.mkdir() if content is None else path.write_text(content)
        path.chmod(0o700 if content is None else 0o600)
        if node.site.uid is not None:
            os.chown(path, node.site.uid, node.site.uid)
        return path

    return own


@pytest.fixture
def shared(own):
    folder = own("shared")
    own("shared/data", "of the host")
    return folder


@pytest.fixture
def run(node, home):
    """The stdout of a shell line in `cloche run --mount MOUNT`, as the target's user."""
    config = write_config(home, node.config)

    def run(mount, line):
        command = ["run", "--config", config, "--mount", mount, "--", "sh", "-c", line]
        result = node.site.run(command, home)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode()

    return run


@pytest.mark.parametrize("suffix", ["", ":ro"])
def test_a_mount_can_be_read_and_not_changed(run, shared, suffix):
    attempts = "".join(f"({change}) 2>&1 | grep -c Read-only; " for change in CHANGES)
    line = f"cd /mnt; mount -o remount,rw /mnt; {attempts} cat data"
    assert run(f"{shared}:/mnt{suffix}", line) == "1\n" * len(CHANGES) + "of the host"
    assert [path.name for path in shared.iterdir()] == ["data"]


def test_what_is_written_to_a_writable_mount_is_the_operators(run, shared):
    run(f"{shared}:/mnt:rw", "cd /mnt && mkdir new && mv data new && echo made >new/file")
    assert (shared / "new/data").read_text() == "of the host"
    assert (shared / "new/file").read_text() == "made\n"
    assert {path.stat().st_uid for path in shared.rglob("*")} == {shared.stat().st_uid}


def test_a_link_that_points_outside_reaches_nothing_of_the_hosts(run, own, shared):
    canary = own("canary", "secret")
    (shared / "absolute").symlink_to(canary)
    (shared / "relative").symlink_to("../canary")
    (shared / "inside").symlink_to("data")

    line = "for f in absolute relative ../canary; do cat $f; echo changed >$f; rm ../canary; done"
    assert run(f"{shared}:/mnt:rw", f"cd /mnt; {line}; cat inside") == "of the host"
    assert canary.read_text() == "secret"


def test_no_set_id_program_or_device_can_be_left_for_the_host(run, shared):
    line = """
        cd /mnt
        cp /bin/true plain && chmod 750 plain
        chmod u+s plain; chmod g+s plain
        install -m 4755 /bin/true installed
        python3 -c 'import os; os.open("opened", os.O_CREAT, 0o6755)'
        mknod device c 1 3
        true
    """
    run(f"{shared}:/mnt:rw", line)
    modes = {path.name: path.lstat().st_mode for path in shared.iterdir()}
    assert modes["plain"] == stat.S_IFREG | 0o750
    assert all(stat.S_ISREG(mode) for mode in modes.values()), modes
    assert not any(mode & (stat.S_ISUID | stat.S_ISGID) for mode in modes.values()), modes


def test_the_nodes_own_folders_look_empty_in_a_mount(run, own, home):
    own("data")
    own("data/token", "secret")
    line = "cd /mnt; find data -mindepth 1; touch data/new; mv data moved; touch beside"
    assert run(f"{home}:/mnt:rw", line) == ""
    assert (home / "beside").exists() and (home / "data/token").exists()
    assert not (home / "data/new").exists()
