"""The cache of installed packages."""

import errno
import threading
from contextlib import contextmanager

import pytest
from harness.mcp_client import McpServer, failure, success
from harness.packages import Index, build_wheel, page_path, publish
from harness.probes import MIB
from harness.waiting import PATIENCE
from python_tools.support import cell, needing, offline_config, printed, without_environments

POISON = """
import os, other
folder = os.path.dirname(other.__file__)
for attempt in (
    lambda: open(other.__file__, "w"),
    lambda: open(f"{folder}/sitecustomize.py", "w"),
    lambda: os.remove(other.__cached__),
    lambda: os.chmod(folder, 0o777),
):
    try:
        attempt()
    except OSError as error:
        print(error.errno)
"""


@contextmanager
def held_back(index, name):
    """The index keeps a project's page until the block ends. The event says that it is wanted."""
    asked, released = threading.Event(), threading.Event()
    answer = index.routes[page_path(name)]

    def stall(exchange):
        asked.set()
        released.wait(PATIENCE)
        answer(exchange)

    index.routes[page_path(name)] = stall
    try:
        yield asked
    finally:
        released.set()


def begin_import(server, name, **arguments):
    script = f"import {name}; print({name}.VERSION)"
    return server.begin_call("execute_python", script=script, dependencies=[name], **arguments)


def publish_heavy(index, name, megabytes):
    publish(index, build_wheel(name, files={f"{name}.py": "", "ballast": bytes(megabytes * MIB)}))
    return name


@pytest.fixture
def own_site(site, home):
    """For a test that would evict what others have installed."""
    return without_environments(site, home / "cache")


def test_the_same_needs_are_installed_once_however_they_are_put(server, start, index, package):
    script = f"import {package}, other"
    printed(server, script, dependencies=[package, "other"])
    asked = len(index.requests)

    printed(server, script, dependencies=["Other", package.upper(), "other"])
    printed(server, needing("other") + script, dependencies=package)
    printed(start(), needing(package, "other") + script)
    assert (len(index.requests), index.lookups(package)) == (asked, 1)


def test_another_index_gives_another_environment(server, start, package):
    assert success(server.result(begin_import(server, package)))["stdout"] == "1.0\n"
    with Index() as second:
        publish(second, build_wheel(package, "2.0"))
        other = start("--index-url", second.simple)
        assert success(other.result(begin_import(other, package)))["stdout"] == "2.0\n"


def test_calls_and_servers_that_want_one_environment_share_an_install(
    server, start, index, package
):
    servers = [server, server, start()]
    with held_back(index, package) as asked:
        calls = [begin_import(one, package) for one in servers]
        assert asked.wait(PATIENCE)
        assert [printed(one, "print('meanwhile')") for one in servers] == ["meanwhile\n"] * 3

    for one, call in zip(servers, calls, strict=True):
        assert success(one.result(call))["stdout"] == "1.0\n"
    assert index.lookups(package) == 1


def test_installing_is_reported_and_does_not_count_against_the_timeout(server, index, package):
    with held_back(index, package) as asked:
        call = begin_import(server, package, timeout_seconds=1, progress_token="install")
        assert asked.wait(PATIENCE)
        assert package in server.progress("install", "Installing")["message"]

        # A later script, with as long a timeout, runs out of it first.
        later = server.call("execute_python", script="while True: pass", timeout_seconds=1)
        assert "timed_out" in failure(later)
    assert success(server.result(call))["stdout"] == "1.0\n"


def test_an_install_may_outlast_the_longest_lease(site, home, index, package):
    config = offline_config(index) | {"limits": {"max_ttl_seconds": 2}}
    with McpServer(site, home, "--ttl", 2, config=config) as server:
        with held_back(index, package) as asked:
            call = begin_import(server, package)
            assert asked.wait(PATIENCE)
            printed(server, "import time; time.sleep(2.5)")
        assert success(server.result(call))["stdout"] == "1.0\n"


def test_an_install_has_a_limit_of_its_own(start, index, package):
    server = start(install_seconds=1)
    with held_back(index, package):
        assert "install_seconds" in failure(server.result(begin_import(server, package)))


def test_a_cancelled_install_does_not_fail_a_call_that_waits_for_it(server, index, package):
    with held_back(index, package) as asked:
        first = begin_import(server, package)
        assert asked.wait(PATIENCE)
        second = begin_import(server, package)
        server.cancel(first)
    assert success(server.result(second))["stdout"] == "1.0\n"


def test_a_failure_is_not_cached(server, index, new_name):
    assert new_name in failure(server.result(begin_import(server, new_name)))
    publish(index, build_wheel(new_name))
    assert success(server.result(begin_import(server, new_name)))["stdout"] == "1.0\n"


def test_a_script_cannot_change_its_packages(server):
    assert printed(server, POISON, dependencies=["other"]).split() == [str(errno.EROFS)] * 4


def test_what_a_cell_does_to_its_packages_reaches_no_script(start, package):
    server = start()
    cell(server, POISON.replace("other", package), dependencies=[package])
    assert success(server.result(begin_import(server, package)))["stdout"] == "1.0\n"


def test_past_its_bound_the_cache_drops_what_was_used_longest_ago(start, own_site, index, new_name):
    kept, dropped, last = (publish_heavy(index, f"{new_name}_{end}", 2) for end in "abc")
    server = start(site=own_site, cache_mb=5, warm=0)
    for name in (kept, dropped, kept, last, kept):
        printed(server, f"import {name}", dependencies=[name])

    assert len(list(own_site.cache.glob("python/**/ballast"))) == 2
    printed(server, f"import {dropped}", dependencies=[dropped])
    assert [index.lookups(name) for name in (kept, dropped, last)] == [1, 2, 1]


def test_an_environment_in_use_is_not_dropped(start, own_site, index, home, new_name):
    used, rival = (publish_heavy(index, f"{new_name}_{end}", 2) for end in "ab")
    (home / "signals").mkdir()
    server = start("--mount", f"{home}/signals:/signals", site=own_site, cache_mb=3, warm=0)

    script = f"""
import os, time
print("waiting")
while not os.path.exists("/signals/go"):
    time.sleep(0.01)
import {used}
"""
    call = server.begin_call("execute_python", "used", script=script, dependencies=[used])
    server.progress("used", "waiting")
    printed(server, f"import {rival}", dependencies=[rival])
    (home / "signals/go").touch()
    assert success(server.result(call))["exit_code"] == 0


def test_an_environment_larger_than_the_cache_is_refused(start, own_site, index, new_name):
    server = start(site=own_site, cache_mb=3)
    name = publish_heavy(index, new_name, 4)
    assert "cache_mb" in failure(server.result(begin_import(server, name)))
    assert list(own_site.cache.glob("python/**/ballast")) == []
