"""Nodes in network namespaces of their own, around one etcd and one S3 server."""

import json
import secrets
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from harness.api import Api, Sandbox
from harness.cluster_relay import S3Relay
from harness.cluster_servers import (
    S3,
    Doorway,
    Etcd,
    Network,
    etcd_program,
    member_settings,
    weed_program,
)
from harness.host import read_proc
from harness.machines import plain_config, write_config
from harness.node import Node
from harness.probes import name_of
from harness.snapshots import VMMS
from harness.waiting import eventually

LEASE_SECONDS = 3
REPORT_SECONDS = 0.05
NODE_MEMORY_MB = 8192
PART_MB = 5
QUOTA = 7
QUOTA_MB = 3000
TENANT_TOKENS = {"ant": secrets.token_hex(16), "bee": secrets.token_hex(16)}


class Member(Node):
    """Its `api` is a loopback port, which stays the same over a restart."""

    def __init__(self, cluster, name, site, home):
        self.name = name
        self.host = cluster.network.add_host()
        self.doorway = cluster.stack.enter_context(Doorway(home / "api.sock"))

        plugins = member_settings(name, self.host, cluster.etcd, cluster.s3)
        plugins["cluster-etcd"] |= {
            "lease_seconds": LEASE_SECONDS,
            "report_seconds": REPORT_SECONDS,
        }
        plugins["store-s3"] |= {"endpoint": cluster.relay.url, "part_mb": PART_MB, "retries": 2}
        plugins["http"] = {
            "socket": str(self.doorway.target),
            "preview_url": f"http://{{}}.localhost:{self.doorway.port}",
        }
        config = plain_config({"max_memory_mb": NODE_MEMORY_MB}, **plugins)
        config["tenants"] = [
            {"name": "ant", "token_env": "ant", "max_sandboxes": QUOTA},
            {"name": "bee", "token_env": "bee", "max_memory_mb": QUOTA_MB},
        ]
        super().__init__(replace(site, launcher=self.host.launcher), home, config, cluster.env)

    def __exit__(self, *_):
        """It deletes only its own sandboxes."""
        if self.process.poll() is not None:
            self.start()
        for record in self.api.all("sandboxes"):
            if record["node"] == self.name:
                self.api.delete("sandboxes", record["id"])
        assert self.stop() == 0, self.log()

    def start(self):
        super().start()
        self.api = Api(self.doorway.url, self.api.token)

    def cli(self, *arguments, stdin=b""):
        """From outside its network, as for `api`."""
        return replace(self.site, launcher=[]).run(arguments, self.home, self.client_env(), stdin)

    def as_tenant(self, name):
        return Api(self.api.url, TENANT_TOKENS[name])

    def reach(self, sandbox):
        """The same sandbox, for a client that dials this node."""
        return Sandbox(self.api, sandbox.record)

    def view(self):
        return self.api.request("GET", "/v1/nodes").ok()

    def members(self):
        """What it knows of each, by name."""
        return {node["name"]: node for node in self.view()["nodes"]}

    def drain(self):
        return self.api.request("POST", "/v1/drain").ok()

    def set_pools(self, *pools):
        self.api.request("PUT", "/v1/pools", {"pools": list(pools)}).ok()

    def machines(self):
        """The pids of its sandboxes' VMMs, even if it has ended itself. A spare is in no record."""
        state = f"file:{self.data_dir}/state.db?mode=ro"
        with closing(sqlite3.connect(state, uri=True)) as database:
            rows = database.execute("SELECT record FROM sandboxes").fetchall()
        machines = filter(None, (json.loads(text).get("machine") for (text,) in rows))
        folders = [f"{self.home.name}/data/plugins/microvm/{one['handle']}" for one in machines]

        pids = (int(folder.name) for folder in Path("/proc").glob("[0-9]*"))
        vmms = (pid for pid in pids if (name_of(pid) or "").startswith(VMMS))
        return [pid for pid in vmms if any(one in read_proc(pid, "mountinfo") for one in folders)]


class Cluster:
    """It has no members until it is given some."""

    def __init__(self, stack, site, folder):
        self.stack = stack
        self.folder = site.own(folder)
        self.members = []
        self.network = stack.enter_context(Network())
        self.etcd = Etcd(etcd_program(site), self.network.add_host(), folder / "etcd")
        self.s3 = S3(weed_program(site), self.network.add_host(), folder / "s3")
        stack.enter_context(self.etcd)
        stack.enter_context(self.s3)

        fill_cache(site, folder / "alone")
        self.etcd.until_ready()
        self.s3.until_ready()
        self.relay = stack.enter_context(S3Relay(self.s3))

        own = {"CLOCHE_TOKEN": secrets.token_hex(16), "CLUSTER_SECRET": secrets.token_hex(32)}
        self.env = own | TENANT_TOKENS | self.s3.env | {"no_proxy": "*"}

    def new_member(self, name, site):
        """It has yet to be started."""
        return Member(self, name, site, self.folder / f"{name}-{secrets.token_hex(4)}")

    def add(self, name, site):
        self.members.append(self.stack.enter_context(self.new_member(name, site)))

    def until_whole(self):
        until_together(*self.members)


def until_together(*members):
    """Until each of them reaches etcd, and takes just these for the members."""
    names = {member.name for member in members}
    for member in members:
        eventually(lambda one=member: one.view()["connected"] and set(one.members()) == names)


def fill_cache(site, home):
    """Members reach no package mirror, so the default image and the kernel are made outside."""
    config = write_config(site.own(home), plain_config())
    with site.popen(["run", "--config", config, "--backend", "microvm", "--", "true"], home) as run:
        assert run.wait() == 0


@contextmanager
def three_nodes(site, sanitized, folder):
    """The node `two` runs from the site `sanitized`."""
    with ExitStack() as stack:
        cluster = Cluster(stack, site, folder)
        for name in ("one", "two", "three"):
            cluster.add(name, sanitized if name == "two" else site)
        cluster.until_whole()
        yield cluster
