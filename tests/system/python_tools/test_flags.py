"""The flags of mcp-python-exec-sandbox, and the choice of an index."""

import pytest
from harness.machines import write_config
from harness.mcp_client import McpServer, failure, success
from harness.node import Node
from harness.waiting import eventually
from python_tools.support import cell, offline_config, printed

SLEEP = "import time; time.sleep(1000)"

# The image's own uv does the work.
WRAPPER = '#!/bin/sh\n[ "$1" = --version ] && exec echo "uv of the host"\nexec uv "$@"\n'


def test_a_whole_command_line_of_the_other_server_works(server, start):
    version = success(server.call("check_environment"))["python_version"]
    moved = start(
        *("--python-version", version.rpartition(".")[0], "--sandbox-backend", "native"),
        *("--default-timeout", 30, "--max-timeout", 300, "--max-output-bytes", 102400),
        *("--no-warm-cache", "--uv-path", "uv"),
    )
    script = "import other, platform; print(platform.python_version())"
    assert printed(moved, script, dependencies=["other"]) == f"{version}\n"
    assert success(moved.call("check_environment"))["backend"] == "namespace"


def test_a_timeout_is_the_default_or_the_callers_up_to_the_maximum(start):
    server = start("--default-timeout", 0.2, "--max-timeout", 0.4)
    for tool, source in {"execute_python": "script", "run_python_cell": "code"}.items():
        for given, applied in {None: "0.2", 0.1: "0.1", 1e9: "0.4"}.items():
            asked = {} if given is None else {"timeout_seconds": given}
            message = failure(server.call(tool, **{source: SLEEP}, **asked))
            assert f"stopped after {applied} s" in message
            assert ("--max-timeout" in message) == (applied == "0.4")


def test_output_is_whole_up_to_the_limit_and_cut_past_it(start):
    server = start("--max-output-bytes", 1000)
    for size in (1000, 1001):
        code = f"print('x' * {size}, end='')"
        for result in (success(server.call("execute_python", script=code)), cell(server, code)):
            assert result["truncated"] == ("bytes cut" in result["stdout"]) == (size > 1000)
            assert len(result["stdout"]) <= 1000


def test_interpreters_start_ahead_unless_the_flag_says_not_to(start):
    def sandboxes(server):
        return list(server.home.glob("data/**/plugins/namespace/*/"))

    cold = start("--no-warm-cache")
    cold.tools()
    warm = start()
    eventually(lambda: sandboxes(warm))
    assert sandboxes(cold) == []
    assert printed(cold, "print(1)") == "1\n"


def test_uv_path_names_the_uv_that_installs(start, home, package):
    (home / "own-uv").write_text(WRAPPER)
    server = start("--uv-path", home / "own-uv")
    assert success(server.call("check_environment"))["uv"] == "uv of the host"
    printed(server, f"import {package}", dependencies=[package])


def test_a_uv_that_cannot_run_in_a_sandbox_is_explained(start, home, package):
    (home / "own-uv").write_text("#!/no/such/shell\n")
    result = start("--uv-path", home / "own-uv").call(
        "execute_python", script="", dependencies=[package]
    )
    assert "--uv-path" in failure(result)


@pytest.mark.parametrize("variable", ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"])
def test_the_hosts_index_is_the_default(start, index, variable):
    unset = dict.fromkeys(["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"])
    server = start(env=unset | {variable: index.simple}, index_url=None)
    assert printed(server, "import other; other.main()", dependencies=["other"]) == "1.0\n"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--sandbox-backend", "none"], "with no sandbox"),
        (["--sandbox-backend", "podman"], "native or docker"),
        (["--python-version", "newest"], "like 3.13"),
        (["--default-timeout", "0"], "--default-timeout"),
        (["--default-timeout", "301"], "--max-timeout"),
        (["--max-timeout", "soon"], "--max-timeout"),
        (["--max-output-bytes", "0"], "--max-output-bytes"),
        (["--uv-path", "absent/uv"], "--uv-path"),
        (["--output-dir", "config.json"], "config.json"),
        (["--copy", "absent:/work"], "absent"),
    ],
)
def test_a_bad_flag_stops_the_server_at_once_with_the_reason(site, home, index, flags, words):
    config = write_config(home, offline_config(index))
    result = site.run(["mcp", "--config", config, *flags], home)
    assert (result.returncode != 0, result.stdout) == (True, b"")
    assert words in result.stderr.decode()


def test_a_running_node_keeps_its_own_settings_for_python(site, home, index):
    with Node(site, home / "node", offline_config(index)) as node:
        result = node.cli("mcp", "--allow-source-builds")
        assert result.returncode != 0
        assert b"plugins.python" in result.stderr

        with McpServer(site, home, env=node.client_env()) as server:
            assert printed(server, "import other; other.main()", dependencies="other") == "1.0\n"
