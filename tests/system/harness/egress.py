"""Nodes whose sandboxes can reach servers of the tests, and nothing else."""

import json

from harness.node import Node
from harness.targets import ON_HOST, config_for

BACKENDS = ("namespace", "microvm")


def reaching(*names, authority=None, **more):
    """Settings for `egress-proxy` that lead these names to loopback."""
    return {
        "hosts": {name: ["127.0.0.1"] for name in names},
        "allow_private": ["127.0.0.1"],
        **({"extra_ca": str(authority.pem)} if authority else {}),
        **more,
    }


def egress_node(site, home, proxy, backend="namespace", env=None, plugins=None, **top):
    """`proxy` is the settings of `egress-proxy`. It ignores the host's own proxy variables."""
    config = config_for(next(target for target in ON_HOST if target.backend == backend)) | top
    config["plugins"] |= {"egress-proxy": {"upstream_proxy": "", "no_proxy": "", **proxy}}
    config["plugins"] |= plugins or {}
    return Node(site, home, config, env)


def audit_text(node):
    path = node.data_dir / "plugins/egress-proxy/audit.jsonl"
    return path.read_text() if path.exists() else ""


def audit_lines(node):
    """Those that are whole. One is written when its request or connection ends."""
    return [json.loads(line) for line in audit_text(node).split("\n")[:-1]]


def allowing(*hosts, secrets=()):
    """A sandbox's `egress`. A host is a name or a whole rule."""
    rules = [{"host": host} if isinstance(host, str) else host for host in hosts]
    return {"allow": rules, "secrets": list(secrets)}


def set_egress(sandbox, egress):
    return sandbox.api.request("PUT", sandbox.route("egress"), egress)
