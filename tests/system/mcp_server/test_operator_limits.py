"""The operator's flags and config hold for every sandbox, and an agent cannot widen them."""

import pytest
from harness.egress import allowing, reaching
from harness.machines import listed_ids
from harness.mcp_client import McpServer, failure, success, text_of
from harness.mcp_http import McpEndpoint
from harness.node import Node
from harness.origins import Origin
from mcp_server.support import Box, config

ALLOWED, DENIED = "allowed.test", "denied.test"
FLAGS = [
    *("--image", "base", "--cpus", 1, "--memory", "256M", "--disk", "64M"),
    *("--default-timeout", 20, "--max-timeout", 40, "--max-output-bytes", 1000),
    *("--env", "OWNER=operator"),
]


@pytest.fixture(scope="module")
def origin():
    with Origin() as running:
        yield running


@pytest.fixture(scope="module", params=["flags on stdio", "config over http"])
def agent(request, site, new_home, origin):
    proxy = {"egress-proxy": reaching(ALLOWED, DENIED, upstream_proxy="", no_proxy="")}
    if "stdio" in request.param:
        flags = [*FLAGS, "--allow-host", f"{ALLOWED}:{origin.port}"]
        with McpServer(site, new_home(), *flags, config=config(**proxy)) as server:
            yield server
        return

    shape = {"image": "base", "cpus": 1, "memory_mb": 256, "disk_mb": 64}
    egress = allowing({"host": ALLOWED, "ports": [origin.port]})
    toolbox = {
        "sandbox": shape | {"env": {"OWNER": "operator"}, "egress": egress},
        "limits": {
            "default_timeout_seconds": 20,
            "max_timeout_seconds": 40,
            "max_output_bytes": 1000,
        },
    }
    with Node(site, new_home(), config(toolbox=toolbox, **proxy)) as node:
        yield McpEndpoint(node.api)


def test_the_agent_is_told_what_holds(agent):
    info = success(agent.call("node_info"))
    assert (info["cpus"], info["memory_mb"], info["disk_mb"]) == (1, 256, 64)
    assert [rule["host"] for rule in info["egress"]["allow"]] == [ALLOWED]
    assert sorted(info["limits"].values()) == [20, 40, 1000]

    for name in ("create_sandbox", "execute_python", "run_python_cell"):
        description = agent.tools()[name]["description"]
        assert all(fact in description for fact in (ALLOWED, "20 s", "40 s")), description


def test_it_may_ask_for_less(agent):
    with Box(agent, memory_mb=128, cpus=1, image="base") as box:
        assert box.record["memory_mb"] == 128


@pytest.mark.parametrize(
    ("wish", "bound"),
    [({"cpus": 2}, "up to 1"), ({"memory_mb": 257}, "up to 256"), ({"image": "other"}, "base")],
    ids=str,
)
def test_it_may_not_ask_for_more(agent, wish, bound):
    result = agent.call("create_sandbox", **wish)
    assert bound in failure(result)
    assert result["structuredContent"]["error"]["code"] == "permission_denied"


@pytest.mark.parametrize(
    "wish",
    [
        {"egress": allowing(DENIED)},
        {"mounts": [{"source": "/absent", "target": "/mnt"}]},
        {"labels": {"cloche.session": "another"}},
        {"disk_mb": 128},
        {"ttl_seconds": 0},
        {"backend": "microvm"},
        {"volumes": [{"name": "absent", "path": "/mnt"}]},
    ],
    ids=lambda wish: next(iter(wish)),
)
def test_the_apis_other_settings_are_not_arguments(agent, wish):
    assert next(iter(wish)) in failure(agent.call("create_sandbox", **wish))


def test_the_operators_variables_win_at_creation(agent):
    with Box(agent, env={"OWNER": "agent", "EXTRA": "more"}) as box:
        assert box.output("echo $OWNER $EXTRA") == "operator more\n"


def test_only_the_allowed_host_is_reached_and_a_denial_names_the_flag(agent, origin):
    with Box(agent) as box:
        assert box.output(f"curl -fsS {origin.url(ALLOWED)}") == "hello"

        denied = box.call("exec", command=f"curl -fsS {origin.url(DENIED, '/denied')}")
        assert success(denied)["exit_code"] != 0
        assert f"--allow-host {DENIED}" in text_of(denied)
        assert "--allow-host" not in text_of(box.call("exec", command="true"))
    assert "/denied" not in [request.target for request in origin.requests]


def test_output_is_held_to_the_limit(agent):
    with Box(agent) as box:
        assert len(box.output("seq 10000")) <= 1000


def test_a_timeout_is_held_to_the_maximum(site, home, node):
    flags = ["--default-timeout", 0.1, "--max-timeout", 0.2]
    with McpServer(site, home, *flags, env=node.client_env()) as server, Box(server) as box:
        by_default = failure(box.call("exec", command="sleep 1000"))
        assert "after 0.1 s" in by_default and "timeout_seconds, up to 0.2" in by_default

        at_most = failure(box.call("exec", command="sleep 1000", timeout_seconds=1e300))
        assert "after 0.2 s" in at_most and "--max-timeout" in at_most


def test_the_nodes_quota_is_a_result(site, home):
    with McpServer(site, home, config=config() | {"limits": {"max_sandboxes": 1}}) as server:
        with Box(server):
            assert "delete" in failure(server.call("create_sandbox"))
        assert Box(server).output("echo room") == "room\n"


def test_labels_and_a_lease_reach_the_sandbox(site, home, node):
    with McpServer(site, home, "--label", "team=a", "--ttl", 1000, env=node.client_env()) as server:
        assert [Box(server).id] == listed_ids(node.api, "?label=team=a")


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--default-timeout", 400], "--max-timeout"),
        (["--max-timeout", 0], "--max-timeout"),
        (["--max-output-bytes", 1], "256"),
        (["--secret", "absent"], "absent"),
        (["--mount", ".:/mnt"], "--copy"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_wrong_flag_fails_at_the_start(site, home, node, flags, remedy):
    done = site.run(["mcp", *flags], home, node.client_env())
    assert (done.returncode, done.stdout) == (1, b"")
    assert remedy in done.stderr.decode()
