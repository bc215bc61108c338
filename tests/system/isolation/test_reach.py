"""Nothing of the host is in a sandbox's reach. Every canary here is the test's own."""

import errno
import secrets
import select
import socket
import subprocess
from pathlib import Path

import pytest
from harness.probes import ending, jailed_processes

pytestmark = pytest.mark.backend("namespace", "container")

EGRESS_VARIABLES = {
    *("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "REQUESTS_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "AWS_CA_BUNDLE"),
}


@pytest.fixture
def canary(home):
    path = home / f"canary-{secrets.token_hex(8)}"
    path.write_text("of the host")
    path.chmod(0o666)
    return path


def test_no_host_file_is_anywhere_in_the_tree(box, canary):
    assert box.exec(["find", "/", "-name", canary.name])["stdout"] == ""
    for prefix in ("", "/../..", "/proc/1/root", "/proc/self/root/.."):
        assert ending(box.exec(["cat", f"{prefix}{canary}"])) == ("exited", 1)


def test_the_file_routes_resolve_links_inside_the_sandbox(box, canary):
    box.output(["ln", "-s", str(canary), "link"])
    box.get("/work/link").refused(404, "not_found")
    box.put("/work/link", b"of the sandbox").ok()
    assert canary.read_text() == "of the host"


def test_no_host_process_can_be_seen(box):
    assert set(box.output(["ps", "-e", "-o", "comm="]).split()) == {"cloche-guest", "ps"}


def test_no_variable_of_the_node_gets_in(node, box):
    names = {line.split("=")[0] for line in box.output(["env"]).splitlines()}
    assert names == {"HOME", "LANG", "PATH", "USER"} | EGRESS_VARIABLES

    everything = box.exec("cat /proc/[0-9]*/{environ,cmdline}")["stdout"]
    assert node.api.token not in everything
    assert "HOST_CANARY" not in everything


def test_a_command_inherits_only_its_three_streams(box):
    assert box.output("(cd /proc/$$/fd; ls); true").split() == ["0", "1", "2"]


@pytest.mark.backend("namespace")
def test_a_descriptor_that_the_node_inherited_does_not_get_in(node, home, canary):
    with canary.open() as file:
        arguments = ["run", "--backend", "namespace", "--", "sh", "-c", "echo up; read line"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with node.site.popen(arguments, home, pass_fds=[file.fileno()], **pipes) as run:
            assert run.stdout.readline() == b"up\n"
            tables = [Path(f"/proc/{pid}/fd") for pid in jailed_processes(run)]
            held = [fd.readlink() for table in tables for fd in table.iterdir()]
    assert held
    assert canary not in held


def test_the_only_network_is_a_loopback_of_its_own(box):
    lines = box.output(["cat", "/proc/net/dev"]).splitlines()[2:]
    assert [line.split(":")[0].strip() for line in lines] == ["lo"]


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX], ids=["tcp", "abstract"])
def test_a_server_on_the_host_cannot_be_reached(box, family):
    with socket.socket(family) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else "")
        server.listen()
        address = server.getsockname()
        script = f"import socket; print(socket.socket({family}).connect_ex({address!r}))"
        assert int(box.output(["python3", "-c", script])) == errno.ECONNREFUSED
        assert select.select([server], [], [], 0)[0] == []


def test_only_harmless_devices_exist(box, target):
    lines = box.output("find /dev -maxdepth 1 -printf '%M %f\n'").splitlines()
    names = {line.split()[1] for line in lines if line[0] in "bc"}
    emulated = {"fuse"} if target.isolation == "gvisor" else set()
    assert names - emulated == {"full", "null", "random", "tty", "urandom", "zero"}
