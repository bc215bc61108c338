"""The SDK as other modules use it: examples/go, and the code in docs/sdk-go.md."""

import os
import re
import subprocess

from harness.go import RACE_OPTIONS, run_go
from harness.site import REPO

DOC = REPO / "docs/sdk-go.md"
EXAMPLE = REPO / "examples/go"


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for name, code in found if name == language]


def unindented(code):
    return re.sub(r"^\t+", "", code, flags=re.MULTILINE)


def test_the_example_prints_what_its_readme_says_and_cleans_up(node):
    before = node.api.request("GET", "/v1/sandboxes").ok()
    run = run_go(EXAMPLE, "run", ".", env=node.client_env())

    assert run.returncode == 0, run.stderr
    assert [run.stdout] == blocks(EXAMPLE / "README.md", "")
    assert node.api.request("GET", "/v1/sandboxes").ok() == before


def test_the_first_program_runs_from_an_empty_folder(node, tmp_path):
    run_go(tmp_path, "version")  # This skips the test if there is no Go.
    (tmp_path / "main.go").write_text(blocks(DOC, "go")[0])

    script = 'go() { "$CLOCHE/tools/go" "$@"; }\n' + blocks(DOC, "sh")[0]
    env = os.environ | node.client_env() | {"CLOCHE": str(REPO), "GORACE": RACE_OPTIONS}
    assert subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=env) == b"42\n"


def test_every_snippet_is_part_of_an_example_that_runs():
    examples = unindented((REPO / "sdk/go/example_test.go").read_text())
    _, *snippets = blocks(DOC, "go")

    assert snippets
    assert [code for code in snippets if unindented(code) not in examples] == []


def test_every_name_in_the_table_of_methods_exists():
    source = "".join(file.read_text() for file in (REPO / "sdk/go").glob("*.go"))
    (table,) = re.findall(r"^\| type \| methods \|\n(?:\|.*\n)+", DOC.read_text(), re.MULTILINE)

    declared = set(re.findall(r"^(?:func \(.*?\)|type) (\w+)", source, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", table)) - declared == set()
