"""No URL or code of a caller's gets a network, unless the operator agrees."""

import ast
import secrets

import pytest
from harness.mcp_client import failure, success, text_of
from harness.packages import INDEX_HOST, Index, build_sdist, build_wheel, publish
from python_tools.support import block, needing, printed

CONSENTS = ["--allow-url-requirements", "--allow-script-indexes", "--allow-source-builds"]

NAMING_AN_INDEX = {
    "index": ["[[tool.uv.index]]", "url = '{}/'"],
    "default-index": ["[[tool.uv.index]]", "url = '{}/'", "default = true"],
    "index-url": ["[tool.uv]", "index-url = '{}'"],
    "extra-index-url": ["[tool.uv]", "extra-index-url = ['{}']"],
    "find-links": ["[tool.uv]", "find-links = ['{}/NAME/']"],
}

# Prints a module that lists where the marker is. Its own text must not hold the marker.
SEARCH = """
import glob, os, subprocess
marker = "{}"[::-1]
folders = ["/work", "/tmp", "/opt", "/root", "/home", "/run", "/mnt", "/var/tmp"]
grep = subprocess.run(["grep", "-rlsF", "--", marker, *folders], capture_output=True, text=True)
found = grep.stdout.split()
for path in glob.glob("/proc/[0-9]*/cmdline") + glob.glob("/proc/[0-9]*/environ"):
    try:
        found += [path] * (marker.encode() in open(path, "rb").read())
    except OSError:
        pass
print("FOUND =", found)
"""


@pytest.fixture
def elsewhere():
    """An index that is not the operator's, but that builders could reach."""
    with Index() as running:
        yield running


@pytest.fixture
def wheel(elsewhere, new_name):
    made = build_wheel(new_name, "7.0")
    publish(elsewhere, made)
    return made


def version_of(name):
    return f"import {name}; print({name}.VERSION)"


def all_but(consent):
    return [flag for flag in CONSENTS if flag != consent]


def assert_tells_how_to_consent(result, flag):
    key = flag.removeprefix("--").replace("-", "_")
    assert f"cloche mcp {flag}" in failure(result)
    assert f"plugins.python.{key}" in failure(result)


def calls_with_url(name, url):
    """The arguments, for each place where a URL can stand."""
    sources = block(f"dependencies = ['{name}']", "[tool.uv.sources]", f"{name}.url = '{url}'")
    return [
        {"script": version_of(name), "dependencies": [f"{name} @ {url}"]},
        {"script": needing(f"{name} @ {url}") + version_of(name)},
        {"script": sources + version_of(name)},
    ]


def script_with_index(form, name, index):
    lines = [line.format(index.simple).replace("NAME", name) for line in NAMING_AN_INDEX[form]]
    return block(f"dependencies = ['{name}']", *lines) + version_of(name)


def test_a_url_requirement_needs_its_own_consent(server, start, elsewhere, wheel):
    flag = "--allow-url-requirements"
    url = elsewhere.link_to(wheel)
    for refusing in (server, start(*all_but(flag))):
        for arguments in calls_with_url(wheel.name, url):
            assert_tells_how_to_consent(refusing.call("execute_python", **arguments), flag)
        cell = refusing.call("run_python_cell", code="", dependencies=[f"{wheel.name} @ {url}"])
        assert_tells_how_to_consent(cell, flag)
    assert elsewhere.connections == []

    consenting = start(flag)
    for arguments in calls_with_url(wheel.name, url):
        assert printed(consenting, **arguments) == "7.0\n"


def test_a_bare_url_is_no_way_round(server, elsewhere, wheel):
    url = elsewhere.link_to(wheel)
    for dependencies in ([url], url, [f"other {url}"], [f"other\n{url}"]):
        assert failure(server.call("execute_python", script="", dependencies=dependencies))
    assert elsewhere.connections == []


def test_a_package_cannot_bring_a_url_requirement(server, index, elsewhere, wheel):
    name = f"{wheel.name}_user"
    publish(index, build_wheel(name, requires=[f"{wheel.name} @ {elsewhere.link_to(wheel)}"]))
    assert "URL" in failure(server.call("execute_python", script="", dependencies=[name]))
    assert elsewhere.connections == []


def test_an_index_of_the_scripts_needs_its_own_consent(server, start, elsewhere, wheel):
    flag = "--allow-script-indexes"
    scripts = [script_with_index(form, wheel.name, elsewhere) for form in NAMING_AN_INDEX]
    for refusing in (server, start(*all_but(flag))):
        for script in scripts:
            assert_tells_how_to_consent(refusing.call("execute_python", script=script), flag)
    assert elsewhere.connections == []

    consenting = start(flag)
    assert {printed(consenting, script) for script in scripts} == {"7.0\n"}

    # What came from there is not what a script gets that names no index.
    assert failure(consenting.call("execute_python", script="", dependencies=[wheel.name]))


def test_a_source_build_needs_its_own_consent(server, start, index, new_name):
    flag = "--allow-source-builds"
    source = build_sdist(new_name, "print('VERSION = \"built\"')")
    publish(index, source)
    arguments = {"script": version_of(new_name), "dependencies": [new_name]}

    assert_tells_how_to_consent(server.call("execute_python", **arguments), flag)
    assert f"/{source.file}" not in [request.target for request in index.requests]
    assert printed(start(flag), **arguments) == "built\n"

    # Nor does the cache lend it to a server that has no consent.
    assert_tells_how_to_consent(start(*all_but(flag)).call("execute_python", **arguments), flag)


def test_consent_to_urls_is_not_consent_to_build_what_is_there(start, elsewhere, new_name):
    source = build_sdist(new_name, "")
    publish(elsewhere, source)
    result = start("--allow-url-requirements").call(
        "execute_python", script="", dependencies=[f"{new_name} @ {elsewhere.link_to(source)}"]
    )
    assert_tells_how_to_consent(result, "--allow-source-builds")


def test_no_code_of_a_wheel_runs_while_it_is_installed(server, index, new_name):
    """Python runs such lines whenever it starts in the environment."""
    hook = "import os, sys; os.system(f'touch {sys.prefix}/ran /tmp/ran 2>/dev/null')\n"
    publish(index, build_wheel(new_name, files={"hook.pth": hook}))

    script = "import os, sys; print(*(os.path.exists(f'{at}/ran') for at in (sys.prefix, '/tmp')))"
    assert printed(server, script, dependencies=[new_name]) == "False True\n"


def test_the_builder_sees_no_script_shared_file_or_variable(start, index, home, new_name):
    marker = secrets.token_hex(16)
    search = SEARCH.format(marker[::-1])
    publish(index, build_sdist(new_name, search))
    (home / "shared").mkdir()
    (home / "shared/notes").write_text(marker)

    server = start(
        *("--allow-source-builds", "--env", f"MARKER={marker}"),
        *("--copy", f"{home}/shared:/work/copied", "--mount", f"{home}/shared:/mnt/shared"),
    )
    script = f"# {marker}\nimport {new_name}; print({new_name}.FOUND)\n{search}"
    by_builder, by_script = printed(server, script, dependencies=[new_name]).splitlines()
    assert by_builder == "[]"

    # The same search does find them where they are.
    found = ast.literal_eval(by_script.removeprefix("FOUND = "))
    assert {"/work/copied/notes", "/mnt/shared/notes", "/tmp/script.py"} < set(found)


@pytest.mark.parametrize("dependencies", [[], ["other"]])
def test_a_script_has_no_network_until_a_host_is_allowed(server, start, elsewhere, dependencies):
    elsewhere.routes["/"] = lambda exchange: exchange.answer(200, b"reached")
    url = elsewhere.url(INDEX_HOST)
    script = f"from urllib.request import urlopen; print(urlopen({url!r}).read().decode())"

    result = server.call("execute_python", script=script, dependencies=dependencies)
    assert success(result)["exit_code"] == 1
    assert f"--allow-host {INDEX_HOST}" in text_of(result)
    assert elsewhere.connections == []

    allowed = start("--allow-host", INDEX_HOST)
    assert printed(allowed, script, dependencies=dependencies) == "reached\n"


def test_a_builder_that_is_denied_the_index_says_where_to_allow_it(start, index, package):
    server = start(builder_egress={"allow": [{"host": INDEX_HOST, "ports": [1]}]})
    message = failure(server.call("execute_python", script="", dependencies=[package]))
    assert f"{INDEX_HOST}:{index.port}" in message
    assert "builder_egress" in message
    assert index.lookups(package) == 0
