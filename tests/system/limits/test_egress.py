"""Limits of egress rules, secrets and the audit log."""

import json

from egress.asking import audited, fetch
from harness.egress import allowing, set_egress
from limits.support import HOST, INVALID, KIB, TOO_LARGE, check_pair, each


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
