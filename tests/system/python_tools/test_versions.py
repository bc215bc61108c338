"""Which Python runs a script: the image's, or one that uv fetches."""

import pytest
from harness.mcp_client import McpServer, failure, success
from harness.packages import INDEX_HOST, Index
from python_tools.interpreters import SERIES, offer_python, pack_python
from python_tools.support import block, cell, offline_config, printed, value

VERSION = "import platform; print(platform.python_version(), end='')"
NEW_SYNTAX = "type Pair[T] = tuple[T, T]\n"


def requiring(specifiers, *more):
    return block(f"requires-python = '{specifiers}'", *more)


@pytest.fixture(scope="module")
def offer(index, lasting_site):
    return offer_python(index, pack_python(lasting_site.cache))


@pytest.fixture(scope="module")
def fetched(offer):
    return offer[0]


@pytest.fixture(scope="module")
def of_image(server):
    return printed(server, VERSION)


@pytest.fixture(scope="module")
def fetching(site, scratch, index, offer):
    config = offline_config(index, python_downloads=offer[1])
    with McpServer(site, scratch / "python-versions", config=config) as running:
        yield running


def test_the_images_python_runs_whatever_it_can(fetching, of_image):
    for metadata in ("", requiring(">=3.8"), requiring(f"=={of_image}")):
        assert printed(fetching, metadata + VERSION) == of_image


def test_a_newer_python_is_fetched_once_and_is_read_only(fetching, index, fetched, of_image):
    assert fetched != of_image
    for specifiers in (f">={SERIES}", f"=={SERIES}.*", f"!={of_image}"):
        assert printed(fetching, requiring(specifiers) + NEW_SYNTAX + VERSION) == fetched
    assert sum(request.target.endswith(f"{fetched}.tar.gz") for request in index.requests) == 1

    script = requiring(f">={SERIES}") + "import os; open(os.__file__, 'a')"
    assert "Read-only" in success(fetching.call("execute_python", script=script))["stderr"]


def test_each_python_gets_packages_of_its_own(fetching, fetched, of_image):
    needs = f"""dependencies = [
        "tiny-lib==1.0; python_version < '{SERIES}'", "tiny-lib==2.0; python_version >= '{SERIES}'",
    ]""".splitlines()
    script = f"import tiny_lib; tiny_lib.main(); {VERSION}"
    assert printed(fetching, block(*needs) + script) == f"1.0\n{of_image}"
    assert printed(fetching, requiring(f">={SERIES}", *needs) + script) == f"2.0\n{fetched}"


def test_syntax_is_judged_by_the_python_that_would_run_it(fetching):
    assert not success(fetching.call("validate_script", script=NEW_SYNTAX))["valid"]
    script = requiring(f">={SERIES}") + NEW_SYNTAX
    assert success(fetching.call("validate_script", script=script))["valid"]


def test_a_version_that_nobody_has_is_refused_with_what_there_is(fetching, of_image):
    message = failure(fetching.call("execute_python", script=requiring(">=99")))
    assert ">=99" in message and of_image in message


def test_a_cell_cannot_choose_another_python(fetching):
    assert value(fetching, requiring(">=3.8") + "1") == "1"
    result = fetching.call("run_python_cell", code=requiring(f">={SERIES}") + "1")
    assert "use execute_python" in failure(result)


def test_the_operators_version_is_the_default_of_every_tool(start, offer, fetched, of_image):
    server = start("--python-version", SERIES, python_downloads=offer[1])
    assert success(server.call("check_environment"))["python_version"] == fetched
    assert printed(server, VERSION) == fetched
    assert printed(server, requiring(">=3.8") + VERSION) == fetched
    assert printed(server, requiring(f"<{SERIES}") + VERSION) == of_image
    assert cell(server, f"import other; {VERSION}", dependencies=["other"])["stdout"] == fetched


def test_uv_asks_the_operators_mirror_and_a_failure_names_the_setting(start):
    with Index() as mirror:
        server = start(python_mirror=mirror.url(INDEX_HOST, "/pythons"))
        result = server.call("execute_python", script=requiring(f"=={SERIES}.*"))
    assert "plugins.python.python_mirror" in failure(result)
    assert f"cpython-{SERIES}." in mirror.requests[0].target
