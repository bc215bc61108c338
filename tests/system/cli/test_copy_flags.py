"""`--copy` and `--copy-out`."""

import pytest
from cli.support import files_in, make_files
from harness.machines import listed_ids


@pytest.fixture(autouse=True)
def project(home):
    make_files(home, {"project/main.py": "print(6 * 7)", "project/lib/a": "a", "at 10:30": "noon"})


@pytest.mark.parametrize("backend", ["namespace", "microvm"])
def test_run_takes_a_project_in_and_brings_results_out(alone, home, backend):
    alone.output(
        *("run", "--backend", backend, "--copy", "project:/work", "--copy", "at 10:30:/tmp/time"),
        *("--copy-out", "out:results/all", "--copy-out", "/tmp/time:results"),
        *("--", "sh", "-ec", "mkdir out; python3 main.py >out/answer; cp lib/a out"),
    )
    assert files_in(home / "results") == {"all/answer": "42\n", "all/a": "a", "time": "noon"}


def test_a_file_goes_into_a_folder_that_exists(client):
    assert client.output("run", "--copy", "project/lib/a:/tmp", "--", "cat", "/tmp/a") == "a"


def test_the_user_of_the_command_can_change_the_copy(client):
    flags = ["--user", "user", "--copy", "project:/work/app"]
    assert client.output("run", *flags, "--", "sh", "-c", "rm -r app/lib && ls app") == "main.py\n"


def test_a_copy_into_work_leaves_it_open_to_other_users(client):
    mode = ["--", "stat", "-c", "%a", "/work"]
    assert client.output("run", "--copy", "project:/work", *mode) == client.output("run", *mode)


@pytest.mark.parametrize(("ending", "exit_code"), [("exit 3", 3), ("sleep 1000", 124)])
def test_results_come_out_even_if_the_command_fails(client, home, ending, exit_code):
    flags = ["--timeout", "1", "--copy-out", "log:log"]
    result = client.run("run", *flags, "--", "sh", "-c", f"echo why >log; {ending}")
    assert (result.returncode, (home / "log").read_text()) == (exit_code, "why\n")


@pytest.mark.parametrize(("program", "exit_code"), [("true", 125), ("false", 1)])
def test_a_missing_result_is_named_and_hides_no_failure(client, program, exit_code):
    assert "absent" in client.complaint(exit_code, "run", "--copy-out", "absent:.", "--", program)


def test_create_gives_a_sandbox_that_has_the_copy(client):
    sandbox_id = client.output("create", "--copy", "project:app").strip()
    assert client.output("exec", sandbox_id, "--", "python3", "app/main.py") == "42\n"


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ("project", "SRC:DST"),
        ("project:", "SRC:DST"),
        ("absent:/work", '"absent"'),
        ("project:/etc/passwd", "not a folder"),
    ],
)
def test_a_copy_that_fails_runs_nothing_and_leaves_no_sandbox(node, client, pair, words):
    before = listed_ids(node.api)
    assert words in client.complaint(1, "create", "--copy", pair)
    assert words in client.complaint(125, "run", "--copy", pair, "--", "echo", "ran")
    assert listed_ids(node.api) == before
