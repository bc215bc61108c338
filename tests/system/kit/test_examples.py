"""Each example builds outside the tree, passes its contracts, and works when loaded by config."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from harness.egress import allowing
from harness.mcp_client import McpServer, failure, success
from harness.projects import CLANG, GCC, build_project, succeed
from harness.site import REPO
from harness.waiting import eventually
from kit.support import HOST, check, entries_of, fetch, node_with
from snapshots.support import restart

# The node itself comes from g++.
COMPILERS = {
    "approval": CLANG,
    "credentials": GCC,
    "office-hours": GCC,
    "prepared": CLANG,
    "query-csv": GCC,
}


@pytest.fixture
def example(installed, home):
    def build_and_check(name, env=None):
        project = shutil.copytree(REPO / "examples/plugins" / name, home / name)
        library = build_project(project, installed.prefix, COMPILERS[name]) / f"{name}.so"
        assert ("clang" in succeed("readelf", "-p", ".comment", library)) == (
            COMPILERS[name] == CLANG
        )

        findings = check(installed, home, library, "--config", project / "config.json", env=env)
        assert findings["passed"] and not findings["failed"]
        return entries_of(project)

    return build_and_check


def test_every_example_has_its_test():
    folders = [path.name for path in (REPO / "examples/plugins").iterdir() if path.is_dir()]
    assert sorted(folders) == sorted(COMPILERS)


def test_office_hours_shut_sandboxes_in(installed, home, example, origin):
    def in_hours(count):
        return f"{datetime.now(UTC) + timedelta(hours=count):%H:%M}"

    entries = example("office-hours")
    for opens, closes, answer in [(-1, 1, "hello"), (1, -1, "the office is closed until")]:
        entries["office-hours"] |= {"from": in_hours(opens), "until": in_hours(closes)}
        with node_with(installed, home, entries, env={"TZ": "UTC"}) as node:
            assert answer in fetch(node.api.create(egress=allowing(HOST)), origin)


def test_approval_holds_a_new_host_until_the_operator_rules(installed, home, example, origin):
    new, bad = "new.example.test", "bad.example.test"

    def held():
        return json.loads(node.cli("call", "list_held_hosts").stdout)["hosts"]

    with node_with(installed, home, example("approval"), new, bad) as node:
        box = node.api.create(egress=allowing(HOST))
        with ThreadPoolExecutor() as threads:
            waiting = [threads.submit(fetch, box, origin, host) for host in (new, bad)]
            eventually(lambda: held() == [bad, new])
            assert fetch(box, origin) == "hello"
            assert len(origin.requests) == 1

            own_token = {"Authorization": f"Bearer {box.record['token']}"}
            attempt = node.api.request("POST", "/v1/tools/approve_host", {"host": new}, own_token)
            attempt.refused(404, "not_found")

            for tool, host in [("approve_host", new), ("deny_host", bad)]:
                assert node.cli("call", tool, json.dumps({"host": host})).returncode == 0
            assert waiting[0].result() == "hello"
            assert "the operator said so" in waiting[1].result()
        assert (held(), fetch(box, origin, new)) == ([], "hello")


def test_credentials_come_from_their_folder(installed, home, example, origin):
    (home / "folder").mkdir()
    (home / "folder/api-token").write_text('se"sa\\me\n')
    (home / "outside").write_text("canary")
    env = {"CREDENTIALS_DIRECTORY": home / "folder"}

    entries = example("credentials", env)
    secrets = entries["egress-proxy"]["secrets"]
    secrets["api"] |= {"hosts": [HOST], "ports": [origin.port], "allow_plaintext": True}
    secrets["stray"] = secrets["api"] | {"key": "../outside"}

    with node_with(installed, home, entries, env=env) as node:
        assert fetch(node.api.create(egress=allowing(secrets=["api"])), origin) == "hello"
        assert fetch(node.api.create(egress=allowing(secrets=["stray"])), origin) != "hello"
    assert [one.headers["Authorization"] for one in origin.requests] == ['Bearer se"sa\\me']


def test_query_csv_answers_over_mcp(installed, home, example):
    config = {"defaults": {"backend": "namespace"}, "plugins": example("query-csv")}
    table = "fruit,count\npear,9\nfig,10\n"

    with McpServer(installed, home, config=config) as server:
        result = server.call("query_csv", csv=table, sql="select fruit, max(count) from data")
        assert success(result) == {"csv": "fig,10\n", "truncated": False}
        assert "no such column" in failure(server.call("query_csv", csv=table, sql="select x"))


def test_prepared_sandboxes_fork_and_survive_a_restart(installed, home, example):
    with node_with(installed, home, example("prepared")) as node:
        box = node.api.create(backend="prepared")
        assert box.current()["backend"] == "prepared"
        box.output("git status && echo kept >.git/note")

        (child,) = box.fork()
        restart(node)
        assert [one.output("cat .git/note") for one in (box, child)] == ["kept\n"] * 2

        node.config["plugins"]["prepared"]["command"] = "echo no luck >&2; exit 3"
        restart(node)
        assert "no luck" in node.api.try_create(backend="prepared").refused(
            422, "image_unavailable"
        )
        assert len(list((node.data_dir / "plugins/namespace").glob("*/"))) == 2


def test_the_tour_of_the_cpp_client(installed, home):
    project = shutil.copytree(REPO / "examples/cpp", home / "tour")
    tour = build_project(project, installed.prefix, CLANG) / "tour"

    with node_with(installed, home, {}, env={"CLOCHE_TOKEN": None}) as node:
        output = succeed(tour, env={"PATH": os.environ["PATH"], "CLOCHE_DATA_DIR": node.data_dir})
        assert node.api.all("sandboxes") == []
    assert output.splitlines() == [
        "42",
        "found in /work/notes/plan.txt",
        "the fork has the second draft",
        "its parent has the first draft",
        "gave up: timeout",
    ]
