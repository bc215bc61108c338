"""Trees that copies get wrong: repositories, links that lead outside, and awkward names."""

import os
import subprocess

import pytest
from cli.support import files_in, make_files, on_each_backend

AWKWARD_NAMES = ["--x", "line\nbreak", os.fsdecode(b"caf\xe9"), "\x1b[2J", "n" * 255]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, env=env, text=True)


@pytest.fixture
def outside(home):
    """Holds the canary, and is where `target` would be made."""
    make_files(home, {"outside/canary": "the host's"})
    return home / "outside"


@on_each_backend
def test_a_repository_with_a_link_to_a_folder_stays_clean_both_ways(client, box, home):
    repo = home / "repo"
    make_files(repo, {"source/run.sh": "#!/bin/sh\n", "é.txt": "text\r\n"})
    (repo / "source/run.sh").chmod(0o755)
    (repo / "link").symlink_to("source")
    git(repo, "init", "--quiet")
    git(repo, "add", ".")
    git(repo, "commit", "--quiet", "--message", "Start")

    # The second time, git's read-only objects are in the way.
    for _ in range(2):
        client.output("cp", "repo", f"{box.id}:")
    assert box.output("git status --porcelain && readlink link", cwd="repo") == "source\n"

    client.output("cp", f"{box.id}:repo", "back")
    assert git(home / "back", "status", "--porcelain") == ""
    assert git(home / "back", "rev-parse", "HEAD") == git(repo, "rev-parse", "HEAD")


@on_each_backend
def test_a_pull_of_awkward_names_and_links_touches_nothing_outside(client, box, outside):
    box.output(
        r"""echo guest >canary; mkdir out; cd out; ln -s ../canary link
        for name in --x 'line\nbreak' 'caf\351' '\033[2J' $(printf 'n%.0s' $(seq 255)); do
            printf content >"./$(printf -- "$name")"
        done"""
    )
    client.output("cp", f"{box.id}:out", outside / "target")

    expected = {f"target/{name}": "content" for name in AWKWARD_NAMES}
    assert files_in(outside) == {"canary": "the host's", **expected}
    assert str((outside / "target/link").readlink()) == "../canary"


def test_a_push_keeps_awkward_names_and_sends_no_file_from_outside(client, box, outside):
    make_files(outside / "source", dict.fromkeys(AWKWARD_NAMES, ""))
    (outside / "source/link").symlink_to("../canary")
    client.output("cp", outside / "source", f"{box.id}:")

    names, _, _ = box.stream(r"find . -type f -printf '%f\0'")
    assert sorted(os.fsdecode(names).split("\0")[:-1]) == sorted(AWKWARD_NAMES)
    assert box.output("readlink source/link") == "../canary\n"


@pytest.mark.parametrize("source", ["out/.", "out/link"])
@pytest.mark.parametrize(
    ("link_target", "change"),
    [("../canary", "echo guest >link"), ("..", "mkdir link; echo guest >link/canary")],
    ids=["to a file", "to a folder"],
)
def test_a_link_from_one_pull_does_not_lead_the_next_outside(
    client, box, outside, link_target, change, source
):
    box.output(f"mkdir out; ln -s {link_target} out/link")
    client.output("cp", f"{box.id}:out", outside / "target")
    box.output(f"cd out; rm link; {change}")

    result = client.run("cp", f"{box.id}:{source}", outside / "target")
    assert (outside / "canary").read_text() == "the host's"
    assert result.returncode == 0 or b"link" in result.stderr


def test_set_id_bits_do_not_reach_the_host(client, box, home):
    box.output("mkdir out; touch out/program; chmod 6755 out/program")
    client.output("cp", f"{box.id}:out", f"{box.id}:out/program", ".")
    for path in ("program", "out/program"):
        assert (home / path).stat().st_mode & 0o7700 == 0o700


def test_a_lone_name_that_is_not_utf8_is_never_silently_changed(client, box, home):
    name = os.fsdecode(b"caf\xe9")
    (home / name).touch()
    result = client.run("cp", name, f"{box.id}:")

    names, _, _ = box.stream("ls")
    assert names == (b"caf\xe9\n" if result.returncode == 0 else b"")
    assert result.returncode == 0 or b"UTF-8" in result.stderr
