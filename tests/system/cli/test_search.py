"""`cloche search` and `cloche replace`."""

import pytest


@pytest.fixture(autouse=True)
def files(box):
    box.put("a.py", b"x = old(1)\ny = OLD(2)  # --flag\n").ok()
    box.put("docs/b.md", b"the old way\n").ok()
    box.put("binary", b"\0old").ok()


def test_search_prints_path_line_column_and_text(client, box):
    assert client.output("search", box.id, "old").splitlines() == [
        "/work/a.py:1:5:x = old(1)",
        "/work/docs/b.md:1:5:the old way",
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["old", "docs"], [("b.md", 1)]),
        (["old", "-i", "--include", "*.py"], [("a.py", 1), ("a.py", 2)]),
        (["old", "--exclude", "docs"], [("a.py", 1)]),
        (["-F", "old("], [("a.py", 1)]),
        (["--multiline", r"\)\ny"], [("a.py", 1)]),
        (["--", "--flag"], [("a.py", 2)]),
    ],
)
def test_flags_choose_what_is_found(client, box, arguments, expected):
    lines = client.output("search", box.id, *arguments).splitlines()
    places = [line.split(":")[:2] for line in lines if line.startswith("/work/")]
    assert [(path.rpartition("/")[2], int(number)) for path, number in places] == expected


def test_a_list_that_is_cut_short_says_so(client, box):
    result = client.run("search", box.id, "old", "--limit", 1)
    assert (result.returncode, result.stdout.count(b"\n")) == (0, 1)
    assert b"--limit" in result.stderr
    assert client.json("search", box.id, "old", "--limit", 1)["truncated"]


def test_replace_counts_on_a_dry_run_and_then_changes(client, box):
    arguments = ["replace", box.id, r"old\((\d)\)", r"new[\1]", "-i"]
    assert client.json(*arguments, "--dry-run")["replacements"] == 2
    assert client.output(*arguments) == "/work/a.py:2\n"
    assert box.output("cat a.py") == "x = new[1]\ny = new[2]  # --flag\n"


@pytest.mark.parametrize("replacement", ["", "[a,b]", "--", "-x", "++"])
def test_a_replacement_after_the_dashes_is_taken_as_it_is(client, box, replacement):
    client.output("replace", box.id, "--", "old", replacement, "docs")
    assert box.output("cat docs/b.md") == f"the {replacement} way\n"


def test_finding_nothing_exits_with_1(client, box):
    result = client.run("search", box.id, "unheard")
    assert (result.returncode, result.stdout, result.stderr) == (1, b"", b"")
    assert "nothing matched" in client.complaint(1, "replace", box.id, "unheard", "new")


def test_an_error_exits_otherwise_than_finding_nothing(client, box):
    assert '"old("' in client.complaint(2, "search", box.id, "old(")
    assert "/work/absent" in client.complaint(2, "search", box.id, "old", "absent")
    assert r"\3" in client.complaint(2, "replace", box.id, "old", r"\3")


def test_a_match_cannot_send_commands_to_the_terminal(screen, box):
    box.put("trap", b"\x1b[2Jneedle\n").ok()
    screen.enter(f"cloche search {box.id} needle")
    screen.wait_for(r"^/work/trap:1:5:.*\[2Jneedle")
