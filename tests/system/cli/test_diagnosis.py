"""`doctor`, `plugins`, help and usage errors."""

import json
import re
from dataclasses import replace

import pytest
from harness.machines import plain_config, write_config
from harness.users import IS_ROOT

COMMANDS = [
    *("run", "exec", "shell", "create", "ls", "rm", "usage", "cp", "file", "watch", "search"),
    *("replace", "process", "session", "git", "port", "preview", "lsp", "egress"),
    *("fork", "hibernate", "checkpoint", "template", "volume"),
    *("mcp", "call", "serve", "plugins", "doctor", "bench"),
]
GROUPS = {
    "file": ["read", "write", "stat", "ls", "mkdir", "mv", "rm"],
    "process": ["start", "ls", "logs", "attach", "write", "signal", "rm"],
    "session": ["open", "exec", "ls", "rm"],
    "git": ["clone", "status", "diff", "add", "commit", "branch", "checkout", "pull", "push"],
    "checkpoint": ["create", "ls", "rm"],
    "template": ["create", "ls", "rm"],
    "volume": ["create", "ls", "rm"],
}


def test_doctor_covers_each_backend_and_names_the_default(alone):
    findings = {finding["subject"]: finding for finding in alone.json("doctor")}
    assert {"microvm", "namespace users", "namespace memory limit", "image base"} <= set(findings)
    assert findings["default backend"]["detail"] == "namespace, with isolation namespace"
    assert {finding["verdict"] for finding in findings.values()} <= {"ok", "limited"}


def test_doctors_table_says_all_that_its_json_does(alone):
    table = alone.output("doctor")
    for finding in alone.json("doctor"):
        assert all(text in table for text in finding.values())


def test_doctor_fails_when_a_plugin_does(alone, home):
    config = write_config(home, plain_config(extra={"library": "absent.so"}))
    result = alone.run("doctor", "--json", "--config", config)

    (failed,) = (one for one in json.loads(result.stdout) if one["verdict"] == "failed")
    assert (result.returncode, failed["subject"]) == (1, "plugin extra")
    assert "absent.so" in failed["detail"]


def test_plugins_has_the_fields_of_the_contract_and_a_row_for_each(alone):
    plugins = alone.json("plugins")
    fields = {"name", "version", "path", "provides", "state", "reason"}
    assert all(set(plugin) == fields for plugin in plugins)

    rows = [line.split()[:3] for line in alone.output("plugins").splitlines()[1:]]
    assert rows == [[plugin["name"], plugin["version"], plugin["state"]] for plugin in plugins]


def test_plugins_asks_the_node_that_cloche_url_names(node, client):
    assert client.json("plugins") == node.api.info()["plugins"]


def test_help_lists_every_command_and_each_has_its_own(alone):
    overview = alone.output("--help")
    for command in COMMANDS:
        assert re.search(rf"^ +{command} ", overview, re.MULTILINE)
        assert f"cloche {command} " in alone.output(command, "--help")


@pytest.mark.parametrize("group", GROUPS)
def test_a_group_lists_its_commands_and_each_has_its_own_help(client, group):
    overview = client.output(group)
    for command in GROUPS[group]:
        assert re.search(rf"^ +{command} ", overview, re.MULTILINE)
        assert f"cloche {group} {command} " in client.output(group, command, "--help")


def test_a_mistyped_command_gets_a_suggestion(client):
    assert 'did you mean "commit"' in client.complaint(2, "git", "comit")


def test_the_version_is_the_nodes(node, alone):
    assert alone.output("--version") == node.api.info()["version"] + "\n"


@pytest.mark.parametrize(
    ("line", "exit_code"), [("frobnicate", 2), ("ls --frob", 2), ("run --frob -- true", 125)]
)
def test_an_unknown_word_is_named(client, line, exit_code):
    message = client.complaint(exit_code, *line.split())
    assert "frob" in message
    assert "--help" in message


@pytest.mark.skipif(not IS_ROOT, reason="only a node run by root needs id-mapped mounts")
def test_doctor_finds_a_cache_on_a_file_system_that_root_cannot_use(site, home):
    mount_ramfs = ["unshare", "--mount", "sh", "-ec", 'mount -t ramfs none "$0"; exec "$@"']
    on_ramfs = replace(site, cache=home / "cache", launcher=[*mount_ramfs, home / "cache"])
    config = write_config(home, plain_config())
    result = on_ramfs.run(["doctor", "--json", "--config", config], home)

    (failed,) = (one for one in json.loads(result.stdout) if one["verdict"] == "failed")
    assert "id-mapped mounts" in failed["detail"]
    assert "CLOCHE_CACHE_DIR" in failed["detail"]
