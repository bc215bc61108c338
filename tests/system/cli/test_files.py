"""`cloche file`."""

import os
import signal

import pytest
from harness.waiting import PATIENCE


def test_write_and_read_are_exact_and_the_mode_is_kept(client, box):
    content = os.urandom(1 << 20)
    client.output("file", "write", box.id, "a/b", "--mode", "750")
    client.output("file", "write", box.id, "a/b", stdin=content)

    assert client.run("file", "read", box.id, "a/b").stdout == content
    part = client.run("file", "read", box.id, "a/b", "--offset", 10, "--length", 5)
    assert part.stdout == content[10:15]
    assert client.json("file", "stat", box.id, "a/b")["mode"] == "0750"


def test_a_reader_that_leaves_ends_read_quietly(client, box):
    box.output("seq 2000000 >long")
    with client.started("file", "read", box.id, "long") as process:
        process.stdout.close()
        assert process.wait(PATIENCE) in (-signal.SIGPIPE, 128 + signal.SIGPIPE)
        assert process.stderr.read() == b""


def test_stat_shows_a_link_or_follows_it(client, box):
    box.output("ln -s /etc link")
    assert client.output("file", "stat", box.id, "link").endswith(" /work/link -> /etc\n")
    assert client.json("file", "stat", box.id, "link", "--follow")["type"] == "directory"


def test_ls_takes_a_depth_and_globs(client, box):
    box.output("mkdir a b; touch a/x.py a/y.txt b/z.py 'line\nbreak'")
    assert len(client.output("file", "ls", box.id).splitlines()) == 1 + 3

    found = client.json("file", "ls", box.id, "--depth=0", "--include=*.py", "--exclude=b")
    assert [file["path"] for file in found] == ["/work/a/x.py"]


def test_ls_gathers_every_page(client, box):
    box.output("seq 2500 | xargs touch")
    names = [file["name"] for file in client.json("file", "ls", box.id)]
    assert sorted(map(int, names)) == list(range(1, 2501))


def test_mkdir_mv_and_rm_destroy_only_when_told_to(client, box):
    assert client.json("file", "mkdir", box.id, "a/b", "--mode", "700")["mode"] == "0700"
    box.output("echo new >new; echo old >a/old")

    assert "overwrite" in client.complaint(1, "file", "mv", box.id, "new", "a/old")
    client.output("file", "mv", box.id, "new", "a/old", "--overwrite")
    assert "recursive" in client.complaint(1, "file", "rm", box.id, "a")
    assert box.output("cat a/old") == "new\n"

    assert "absent" in client.complaint(1, "file", "rm", box.id, "-r", "absent", "a")
    assert box.output("ls") == ""


@pytest.mark.parametrize("command", ["rm", "read", "ls"])
def test_an_empty_path_as_from_an_unset_variable_is_refused(client, box, command):
    box.output("touch kept")
    flags = ["-r"] if command == "rm" else []
    assert "path" in client.complaint(1, "file", command, box.id, *flags, "").lower()
    assert box.output("ls") == "kept\n"


@pytest.mark.parametrize(
    ("command", "arguments", "exit_code", "words"),
    [
        ("read", "absent", 1, '"/work/absent": No such file'),
        ("read", "/etc", 1, "is a folder"),
        ("read", "/etc/shadow --user user", 1, "Permission denied"),
        ("read", "/etc/passwd --offset 1k", 1, "--offset takes a whole number"),
        ("write", "new --mode 999", 1, "octal"),
        ("mv", "alone", 2, "TO is required"),
    ],
)
def test_bad_input_is_refused_with_the_cause(client, box, command, arguments, exit_code, words):
    assert words in client.complaint(exit_code, "file", command, box.id, *arguments.split())
