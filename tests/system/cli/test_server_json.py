"""server.json, and the client config in docs/mcp.md, agree with the program."""

import json
import re
from pathlib import Path

import pytest
from harness.machines import plain_config
from harness.mcp_client import McpServer, success
from harness.site import REPO

SERVER = json.loads((REPO / "server.json").read_text())
DECLARED = SERVER["_meta"]["io.modelcontextprotocol.registry/publisher-provided"]

MANUAL = (REPO / "docs/mcp.md").read_text()
SNIPPETS = re.findall(r"^```json\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
CHECKOUT = "/path/to/cloche"

# What `cloche mcp` and its private node are made of.
SOURCES = ["cloche", "core", "libs", "plugins", "sdk/cpp", "sdk/plugin", "sdk/cli/mcp.cc"]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def source_text():
    paths = [REPO / name for name in SOURCES]
    files = [path for path in paths if path.is_file()]
    for pattern in ("*.cc", "config.schema.json"):
        files += [file for path in paths for file in path.rglob(pattern)]
    return "\n".join(file.read_text() for file in files)


def assert_serves(site, home, command, arguments):
    """The wrapper would build first, so the built program stands in for it."""
    assert (REPO / command).samefile(REPO / "cloche")
    assert arguments[0] == "mcp"

    with McpServer(site, home, *arguments[1:], config=plain_config()) as server:
        assert success(server.call("execute_python", script="print(6*7)"))["stdout"] == "42\n"


def test_it_is_within_the_registrys_limits():
    assert re.fullmatch(r"[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+", SERVER["name"])
    assert 0 < len(SERVER["description"]) <= 100


def test_its_version_is_the_programs(alone):
    assert alone.output("--version") == SERVER["version"] + "\n"


def test_the_flags_that_it_names_exist(alone):
    assert flags_in(json.dumps(SERVER)) <= flags_in(alone.output("mcp", "--help"))


def test_the_docs_name_every_flag(alone):
    pages = [(REPO / "docs" / page).read_text() for page in ("cli.md", "mcp.md", "python.md")]
    assert flags_in(alone.output("mcp", "--help")) <= flags_in("".join(pages))


def test_it_names_the_variables_that_are_read():
    declared = {variable["name"] for variable in DECLARED["environmentVariables"]}
    text = source_text()

    read = re.findall(r'(?<![.\w])(?:variable|folder_from|xdg_dir)\("(\w+)"', text)
    assert read and set(read) <= declared
    assert [name for name in declared if not re.search(rf'["{{]{name}\b', text)] == []


def test_its_command_starts_a_server(site, home):
    assert_serves(site, home, DECLARED["checkout"]["command"], DECLARED["checkout"]["args"])


def test_there_is_a_snippet_for_each_client():
    assert len(SNIPPETS) == len(["Claude Code", "Cursor", "VS Code"])


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_a_snippet_starts_a_server(site, home, snippet):
    workspace = home / "workspace"
    (workspace / "data").mkdir(parents=True)

    config = json.loads(snippet.replace("${workspaceFolder}", str(workspace)))
    entry = (config.get("mcpServers") or config["servers"])["cloche"]
    assert_serves(site, home, Path(entry["command"]).relative_to(CHECKOUT), entry["args"])
