"""Limits of egress rules, secrets and the audit log."""

import json

from egress.asking import audited, fetch
from harness.egress import allowing, egress_node, reaching, set_egress
from limits.support import HOST, INVALID, KIB, MIB, TOO_LARGE, check_pair, each

# It sends the sandbox's own server a query of each size, and prints the sizes of two answers.
ASK_DNS = r"""
import socket, sys

server = open("/etc/resolv.conf").read().split("nameserver")[1].split()[0]
assert server.startswith("127.")
client = socket.socket(type=socket.SOCK_DGRAM)
for size in map(int, sys.argv[1:]):
    name = (b"\2xx" if size % 2 == 0 else b"\1x").ljust(size - 17, b"\1")
    client.sendto(b"id\1\0\0\1" + bytes(6) + name + b"\0\0\1\0\1", (server, 53))
print(len(client.recv(1024)), len(client.recv(1024)))
"""


def rule(**fields):
    return allowing({"host": HOST, **fields})


def with_json_of(size):
    """As the node writes it: with every key, and no spaces."""
    paths = ["/".ljust(KIB, "x")] * 63 + ["/"]
    egress = rule(ports=[80], methods=["GET"], paths=paths) | {"secrets": ["token"]}
    paths[-1] += "x" * (size - len(json.dumps(egress, separators=(",", ":"))))
    return egress


RULES = {
    "ports": (64, INVALID, lambda count: rule(ports=list(range(1, count + 1)))),
    "methods": (64, INVALID, lambda count: rule(methods=["GET"] * count)),
    "paths": (64, INVALID, lambda count: rule(paths=[f"/{n}" for n in range(count)])),
    "method": (64, INVALID, lambda size: rule(methods=["X" * size])),
    "path": (KIB, INVALID, lambda size: rule(paths=["/".ljust(size, "x")])),
    "secrets": (32, TOO_LARGE, lambda count: allowing(secrets=["token"] * count)),
    "bytes": (64 * KIB, TOO_LARGE, with_json_of),
}

HOSTS = {
    "label": (63, lambda size: "x" * size + ".test"),
    "name": (253, lambda size: (("." + "x" * 63) * 3 + ".test").rjust(size, "x")),
}


@each(RULES)
def test_rules(box, row):
    limit, refusal, egress_of = row
    check_pair(lambda size: set_egress(box, egress_of(size)), limit, refusal)


@each(HOSTS)
def test_a_host(box, row):
    limit, host_of = row
    assert set_egress(box, allowing(host_of(limit))).ok()["allow"][0]["host"] == host_of(limit)
    assert "not a host" in set_egress(box, allowing(host_of(limit + 1))).refused(*INVALID)


def test_a_secrets_file(node, box, origin):
    set_egress(box, allowing(secrets=["token"])).ok()
    for size, status in [(64 * KIB, 200), (64 * KIB + 1, 403)]:
        (node.home / "token").write_text("value".rjust(size))
        assert fetch(box, origin.url(HOST)).status == status
    assert origin.requests[-1].headers["Authorization"] == "Bearer value"


def test_an_audited_path(node, origin):
    path = "/".ljust(KIB, "x")
    with node.api.create() as box:
        for one in (path, path + "y"):
            fetch(box, origin.url(HOST, one)).denied()
        assert [line["path"] for line in audited(node, box, 2)] == [path, path]


def test_denials_in_a_tools_result(node):
    for count in (5, 6):
        with node.api.create() as box:
            call = {"sandbox_id": box.id, "command": f"curl -s 'http://[1-{count}].example.test'"}
            result = node.api.request("POST", "/v1/tools/exec", call).ok()
            assert len(box.query("egress").ok()["denied"]) == count
        assert len(result["structured"]["notes"]) == 5


def test_a_dns_query(box):
    """The server takes them in turn, so an answer to the last shows that the first got none."""
    assert box.output(["python3", "-c", ASK_DNS, "512", "513", "511"]).split() == ["512", "511"]


def test_the_audit_log(site, home, origin):
    log = home / "audit.jsonl"
    for size, is_put_aside in [(64 * MIB - 1, False), (64 * MIB, True)]:
        with log.open("wb") as holes:
            holes.seek(size - 1)
            holes.write(b"\n")

        with egress_node(site, home, reaching(HOST, audit_log=str(log))) as node:
            fetch(node.api.create(), origin.url(HOST)).denied()
        assert (home / "audit.jsonl.1").exists() == is_put_aside
        assert log.read_bytes().endswith(b"}\n")
