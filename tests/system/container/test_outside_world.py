"""Egress and the Python tools, which their own suites try only on the other backends."""

from container.support import engine_config, on_each_runtime
from egress.asking import fetch
from harness.egress import allowing, reaching
from harness.mcp_client import McpServer, success
from harness.origins import Authority, Origin
from harness.packages import Index, build_wheel, publish
from python_tools.support import offline_config, printed, without_environments

OPEN, API, DENIED = (f"{name}.example.test" for name in ("open", "api", "denied"))
SECRET = "known-only-to-the-node"


@on_each_runtime
def test_an_allowed_host_is_reached_and_a_secret_is_added_outside(engine, start_node, home, target):
    authority = Authority(home)
    with Origin() as plain, Origin(authority.issue(API)) as secure:
        binding = {"provider": "secrets-env", "key": "KEY", "hosts": [API], "ports": [secure.port]}
        proxy = reaching(OPEN, API, DENIED, authority=authority, secrets={"api": binding})
        proxy |= {"upstream_proxy": "", "no_proxy": ""}
        node = start_node(engine_config(engine.socket, **{"egress-proxy": proxy}), {"KEY": SECRET})
        box = node.api.create(egress=allowing(OPEN, secrets=["api"]))

        # Connecting by name is a gap of gVisor's.
        doors = [[], ["--noproxy", "*"]] if target.runtime == "runc" else [[]]
        for door in doors:
            assert fetch(box, plain.url(OPEN), *door).status == 200
            assert fetch(box, secure.url(API), *door).status == 200
            fetch(box, plain.url(DENIED), *door).denied()

    assert {one.headers["Authorization"] for one in plain.requests} == {None}
    assert {one.headers["Authorization"] for one in secure.requests} == {f"Bearer {SECRET}"}
    assert SECRET not in box.output("env") + str(engine.inspect(box))


@on_each_runtime
def test_sandbox_backend_docker_runs_python_in_a_container(site, home, engine, target):
    site = without_environments(site, home / "cache")
    env = {"DOCKER_HOST": f"unix://{engine.socket}"}
    with Index() as index:
        publish(index, build_wheel("tiny_lib"))
        options = {"config": offline_config(index, warm=0), "env": env}

        with McpServer(site, home, "--sandbox-backend", "docker", **options) as server:
            report = success(server.call("check_environment"))
            assert (report["backend"], report["isolation"]) == ("container", target.isolation)

            assert printed(server, "print(6 * 7)") == "42\n"
            script = "import tiny_lib; tiny_lib.main()"
            assert printed(server, script, dependencies=["tiny-lib"]) == "1.0\n"
