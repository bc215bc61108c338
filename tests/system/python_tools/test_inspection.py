"""`validate_script` and `check_environment`."""

import pytest
from cli.support import files_in
from harness.mcp_client import success, text_of
from harness.packages import INDEX_HOST
from python_tools.support import block, needing, printed


def labelled(result):
    return dict(line.split(": ", 1) for line in text_of(result).splitlines())


def test_a_valid_script_is_given_with_its_merged_needs(server):
    script = block("requires-python = '>=3.8'", "dependencies = ['Tiny_Lib==1.0', 'other']")
    result = server.call("validate_script", script=script, dependencies=["tiny.lib >= 2"])
    assert text_of(result).splitlines()[0] == "VALID"
    assert success(result)["valid"]
    assert success(result)["requires_python"] == ">=3.8"
    assert success(result)["dependencies"] == ["other", "tiny-lib>=2"]


@pytest.mark.parametrize(
    "script", ["", "\ufeffprint(1)\r\nprint(2)\r\n", "import absent", "1 / 0", r"'\d' is 1"]
)
def test_what_only_running_would_show_is_not_held_against_a_script(server, script):
    assert text_of(server.call("validate_script", script=script)).startswith("VALID")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"script": needing("other") + "if True print(1)"}, "SyntaxError at line 4"),
        ({"script": "pass\n  pass"}, "IndentationError at line 2"),
        ({"script": "pass\nreturn 1"}, "'return' outside function"),
        ({"script": "a = 1\0"}, "null bytes"),
        ({"script": block("dependencies = [other]")}, "line 2"),
        ({"script": block("requires-python = '>=99'")}, ">=99"),
        ({"script": "", "dependencies": ["other=1"]}, "other=1"),
        ({"script": "", "dependencies": ["--pre"]}, "option"),
        ({"script": "", "dependencies": ["a @ file:///a.whl"]}, "--allow-url-requirements"),
    ],
)
def test_an_invalid_script_is_an_answer_with_the_reason(server, arguments, words):
    result = server.call("validate_script", **arguments)
    verdict = success(result)
    assert not verdict["valid"]
    assert words in verdict["reason"]
    assert text_of(result) == f"INVALID: {verdict['reason']}"


def test_validating_runs_and_installs_nothing(start, home, index, package):
    shared = home / "shared"
    shared.mkdir()
    server = start("--mount", f"{shared}:/shared:rw")
    script = needing(package) + "open('/shared/ran', 'w').close()"

    assert success(server.call("validate_script", script=script))["valid"]
    assert (files_in(shared), index.lookups(package)) == ({}, 0)

    printed(server, script)
    assert (files_in(shared), index.lookups(package)) == ({"ran": ""}, 1)


def test_the_report_agrees_with_what_a_script_finds(server):
    script = """
import platform, subprocess
print(platform.python_version())
subprocess.run(["uv", "--version"])
subprocess.run(["uname", "-srm"])
"""
    result = server.call("check_environment")
    report, lines = success(result), labelled(result)
    found = printed(server, script).splitlines()
    assert [report["python_version"], report["uv"], report["platform"]] == found
    assert [lines["Python version"], lines["uv"], lines["Platform"]] == found
    assert report["python_version"] in report["installed_pythons"]


def test_the_report_has_the_defaults(server):
    expected = {
        "Sandbox backend": "namespace",
        "Isolation": "namespace",
        "Memory": "1024 MiB",
        "Network": "none",
        "Default timeout": "30s",
        "Max timeout": "300s",
        "Max output": "102400 bytes",
    }
    assert labelled(server.call("check_environment")).items() >= expected.items()


@pytest.mark.usefixtures("enforced")
def test_the_report_has_the_size_that_the_flags_give(start):
    server = start("--cpus", 2, "--memory", "256M", "--disk", "64M")
    expected = {"CPUs": "2", "Memory": "256 MiB", "Disk": "64 MiB", "Limits not enforced": "none"}
    assert labelled(server.call("check_environment")).items() >= expected.items()


def test_the_report_has_the_network_and_limits_that_the_flags_give(start):
    limits = ["--default-timeout", 2.5, "--max-timeout", 7, "--max-output-bytes", 1000]
    server = start("--allow-host", INDEX_HOST, *limits)
    expected = {
        "Network": INDEX_HOST,
        "Default timeout": "2.5s",
        "Max timeout": "7s",
        "Max output": "1000 bytes",
    }
    assert labelled(server.call("check_environment")).items() >= expected.items()
