"""Plugins built outside the tree, and nodes that load them by their own config."""

import json
import re

from harness.egress import egress_node, reaching

HOST = "open.example.test"


def entries_of(project):
    """The "plugins" of its config.json, fit for a config in another folder."""
    text = re.sub(r"^\s*//.*", "", (project / "config.json").read_text(), flags=re.MULTILINE)
    entries = json.loads(text)["plugins"]
    for entry in entries.values():
        if "library" in entry:
            entry["library"] = str(project / entry["library"])
    return entries


def node_with(site, home, entries, *hosts, env=None):
    proxy = reaching(HOST, *hosts) | entries.pop("egress-proxy", {})
    return egress_node(site, home, proxy, env=env, plugins=entries)


def fetch(box, origin, host=HOST):
    return box.output(["curl", "--silent", "--show-error", origin.url(host)])


def check(site, home, library, *flags, env=None):
    """The findings of `cloche plugin check`, by verdict."""
    result = site.run(["plugin", "check", "--json", library, *flags], home, env)
    assert result.stdout, result.stderr

    findings = {"passed": [], "failed": [], "skipped": []}
    for finding in json.loads(result.stdout):
        findings[finding["verdict"]].append(finding)

    assert result.returncode == (1 if findings["failed"] else 0), result.stderr
    return findings
