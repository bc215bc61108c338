"""Nodes that must not join, and the plugins' contracts against the real servers."""

import json
import secrets

import pytest
from harness.machines import write_config
from harness.waiting import eventually
from kit.support import check

from cluster.support import ids


def refusal_of(member):
    """What it says when it must not start."""
    config = write_config(member.home, member.config)
    arguments = ["serve", "--config", config, "--listen", "127.0.0.1:0"]
    result = member.site.run(arguments, member.home, member.env)
    assert (result.returncode, result.stdout) == (125, b""), result.stderr
    return result.stderr.decode().rpartition("cloche: ")[2]


@pytest.fixture
def stranger(cluster, site):
    return cluster.new_member("four", site)


def test_the_s3_server_checks_signatures(cluster, stranger):
    assert b"AccessDenied" in cluster.s3.curl("/snapshots").stdout

    wrong = secrets.token_hex(20)
    stranger.env["AWS_SECRET_ACCESS_KEY"] = wrong
    stranger.config["plugins"]["cluster-etcd"]["prefix"] = "/apart"
    with stranger:
        reply = stranger.api.create().post("checkpoints")
        assert "SignatureDoesNotMatch" in reply.refused(500, "internal")
        assert stranger.api.all("checkpoints") == []
    assert wrong not in stranger.log() + reply.body.decode()


def test_a_node_with_another_secret_is_refused(cluster, stranger):
    stranger.env["CLUSTER_SECRET"] = secrets.token_hex(32)
    assert "secret is not that of" in refusal_of(stranger)

    members = cluster.etcd.entries("live/members")
    assert set(members) == {"one", "two", "three"}
    assert cluster.env["CLUSTER_SECRET"] not in json.dumps(members)


@pytest.mark.parametrize("has_the_secret", [True, False])
def test_a_link_takes_only_a_node_with_the_secret(cluster, one, stranger, has_the_secret):
    """A ledger of the stranger's own lists a real member, so that only the link can refuse it."""
    box = one.api.create()
    prefix = f"/{secrets.token_hex(4)}"
    stranger.config["plugins"]["cluster-etcd"]["prefix"] = prefix
    if not has_the_secret:
        stranger.env["CLUSTER_SECRET"] = secrets.token_hex(32)

    with stranger:
        fingerprint = cluster.etcd.entries("live/members", prefix)["four"]["fingerprint"]
        member = cluster.etcd.entries("live/members")["one"] | {"fingerprint": fingerprint}
        cluster.etcd.put("live/members/one", member, prefix)
        eventually(lambda: "one" in stranger.members())
        page = stranger.api.request("GET", "/v1/sandboxes").ok()

    seen = ids(page["sandboxes"]), page.get("incomplete")
    assert seen == (([box.id], None) if has_the_secret else ([], "these nodes did not answer: one"))


def test_a_node_with_a_members_name_is_refused(one, two, stranger):
    box = one.api.create()
    stranger.config["plugins"]["cluster-etcd"]["name"] = "one"
    assert f'{one.host.address}:7071 has the name "one"' in refusal_of(stranger)
    assert two.reach(box).output("echo alive") == "alive\n"


MISTAKES = [
    ("cluster-etcd", {"endpoints": None}, '"endpoints"'),
    ("cluster-etcd", {"endpoints": ["127.0.0.1:2379"]}, "http:// or https://"),
    ("cluster-etcd", {"listen": None}, '"listen"'),
    ("cluster-etcd", {"listen": "0.0.0.0:7071"}, '"advertise"'),
    ("cluster-etcd", {"secret_env": None}, "secret_env and secret_file"),
    ("cluster-etcd", {"secret_env": "UNSET"}, "at least 32 characters"),
    ("cluster-etcd", {"secret_env": None, "secret_file": "absent"}, "absent"),
    ("cluster-etcd", {"name": "Not/A/Name"}, "lower-case"),
    ("cluster-etcd", {"lease_second": 5}, 'did you mean "lease_seconds"'),
    ("store-s3", {"bucket": None}, '"bucket"'),
    ("store-s3", {"endpoint": None}, '"endpoint"'),
    ("store-s3", {"secret_key_env": "UNSET"}, '"UNSET" is not set'),
    ("store-s3", {"part_mb": 4}, "part_mb"),
]


def test_a_mistake_in_the_settings_stops_the_node_and_is_named(stranger):
    plugins = stranger.config["plugins"]
    for plugin, changes, words in MISTAKES:
        changed = {name: v for name, v in (plugins[plugin] | changes).items() if v is not None}
        stranger.config["plugins"] = plugins | {plugin: changed}
        said = refusal_of(stranger)
        assert plugin in said and words in said, said


@pytest.mark.parametrize(
    ("plugin", "interface"), [("store-s3", "store/1"), ("cluster-etcd", "cluster/1")]
)
def test_the_plugin_keeps_its_contract(cluster, stranger, plugin, interface):
    site = stranger.site
    stranger.config["plugins"]["cluster-etcd"]["prefix"] = "/apart-checked"
    config = write_config(stranger.home, stranger.config)
    library = site.plugin_dir / f"{plugin}.so"

    findings = check(site, stranger.home, library, "--config", config, env=stranger.env)
    assert findings["failed"] == []
    assert [one for one in findings["skipped"] if one["interface"] == interface] == []
    assert [one for one in findings["passed"] if one["interface"] == interface]
