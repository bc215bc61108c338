"""Asking for packages, in a PEP 723 block and in `dependencies`."""

import pytest
from harness.mcp_client import failure, success
from harness.packages import build_wheel, publish
from python_tools.support import block, needing, printed

VERSIONS = "import other, tiny_lib\nprint(tiny_lib.VERSION, other.VERSION)\n"
CLEAN = needing("tiny-lib==1.0", "other") + VERSIONS

SAVED_AS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom-and-crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "after-a-header": "#!/usr/bin/env python3\n# -*- coding: utf-8 -*-\n\n" + CLEAN,
    "last-with-no-newline": VERSIONS + needing("tiny-lib==1.0", "other").rstrip(),
    "comments-and-a-trailing-comma": block(
        "# What it needs", "dependencies = [", "  'tiny-lib==1.0',  # Pinned", "  'other',", "]"
    )
    + VERSIONS,
}


def refusal(server, script="print('ran')", **arguments):
    result = server.call("execute_python", script=script, **arguments)
    assert result["structuredContent"]["error"]["code"] == "invalid_argument"
    return failure(result)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_script_gives_the_same_result_however_it_was_saved(server, form):
    assert printed(server, SAVED_AS[form]) == "1.0 1.0\n"


@pytest.mark.parametrize("form", ["bom", "crlf"])
def test_line_numbers_hold_however_it_was_saved(server, form):
    result = success(server.call("execute_python", script=SAVED_AS[form] + "1 / 0"))
    assert "line 6, in <module>\n    1 / 0\n" in result["stderr"]


@pytest.mark.parametrize(
    "dependencies",
    [
        ["tiny-lib==1.0", "other"],
        '["tiny-lib==1.0", "other"]',
        "['tiny-lib==1.0', 'other']",
        "tiny-lib==1.0, other",
        "tiny-lib==1.0 other",
        "tiny-lib==1.0\nother\n",
    ],
)
def test_dependencies_may_come_in_a_string(server, dependencies):
    assert printed(server, VERSIONS, dependencies=dependencies) == "1.0 1.0\n"


def test_one_dependency_may_be_a_string_with_a_comma_in_it(server):
    script = "import tiny_lib; print(tiny_lib.VERSION)"
    assert printed(server, script, dependencies="tiny-lib>=1,<2") == "1.0\n"


@pytest.mark.parametrize("nothing", [[], "", "[]", None])
def test_an_empty_argument_leaves_the_scripts_own(server, nothing):
    assert printed(server, CLEAN, dependencies=nothing) == "1.0 1.0\n"


@pytest.mark.parametrize("name", ["tiny-lib", "Tiny_Lib", "tiny.lib"])
def test_the_argument_wins_for_its_package_and_the_rest_stay(server, name):
    assert printed(server, CLEAN, dependencies=[f"{name}==2.0"]) == "2.0 1.0\n"


def test_a_package_brings_its_extras_and_programs_and_markers_decide(server, index, new_name):
    requires = ["tiny-lib<2", "other; extra == 'more'"]
    publish(index, build_wheel(new_name, "3.0", requires=requires, command="greet"))

    script = VERSIONS + "import subprocess; subprocess.run(['greet'], check=True)"
    wanted = [f"{new_name}[more]", "absent; sys_platform == 'win32'"]
    assert printed(server, script, dependencies=wanted) == "1.0 1.0\n3.0\n"


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        (block("requires-python = '>=3'", "dependencies = ['other' 'more']"), ["line 4", "TOML"]),
        (block("dependencies = 'other'"), ["line 3", "must be an array"]),
        (block("dependencies = [", "'other',", "'not valid!',", "]"), ["line 5", "not valid!"]),
        (block("requires-python = 'recent'"), ["line 3", "requires-python"]),
        (needing("other") + "\n" + needing("tiny-lib"), ["line 6", "second"]),
    ],
    ids=["toml", "type", "requirement", "version", "two-blocks"],
)
def test_bad_metadata_is_refused_with_its_line_and_cause(server, metadata, words):
    message = refusal(server, f"print('ran')\n{metadata}")
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ('# /// script\n# dependencies = ["other"]\n', "was ignored"),
        (needing("other").replace("script", "script "), "was ignored"),
        (block("dependancies = ['other']"), '"dependencies"'),
    ],
    ids=["unclosed", "space-after-the-start", "misspelt"],
)
def test_metadata_that_has_no_effect_is_pointed_out(server, metadata, words):
    result = success(server.call("execute_python", script=metadata + "import other"))
    assert "ModuleNotFoundError" in result["stderr"]
    assert words in result["notes"][0]


@pytest.mark.parametrize("requirement", ["no-such-package", "tiny-lib==9"])
def test_what_the_index_lacks_is_named_with_a_remedy(server, requirement):
    message = refusal(server, dependencies=[requirement])
    assert requirement in message
    assert "Check the names and versions" in message


@pytest.mark.parametrize("option", ["--no-deps", "-r/etc/passwd", "-e .", "--index-url={}"])
def test_a_dependency_that_looks_like_an_option_never_reaches_uv(server, index, package, option):
    option = option.format(index.simple)
    assert "option" in refusal(server, dependencies=[package, option])
    assert "option" in refusal(server, dependencies=f"{package} {option}")
    assert "option" in refusal(server, needing(package, option))
    assert index.lookups(package) == 0
