"""The network, etcd and S3 of examples/cluster, and what tests do to them."""

import base64
import json
import shutil
import signal
import sys
from contextlib import contextmanager
from itertools import permutations
from xml.etree import ElementTree

from harness.conda import install_from_conda
from harness.registry import unpacked_package
from harness.site import REPO

EXAMPLE = REPO / "examples/cluster"
sys.path.insert(0, str(EXAMPLE))

import servers  # noqa: E402
from doorway import Doorway as Doorway  # noqa: E402
from network import Network as Network  # noqa: E402
from servers import member_settings as member_settings  # noqa: E402

NOBODYS_ADDRESS = "02:00:00:00:00:00"


def etcd_program(site):
    return unpacked_package("etcd-server", site) / "usr/bin/etcd"


def weed_program(site):
    version = servers.SEAWEEDFS_VERSION
    prefix = install_from_conda(f"seaweedfs={version}", site.cache / f"seaweedfs-{version}")
    return prefix / "bin/weed"


@contextmanager
def cut(one, *others):
    """Packets between `one` and each of the others vanish. Each has a `host`."""
    ways = [way for other in others for way in permutations((one.host, other.host))]
    for source, sink in ways:
        source.ip(f"neighbour replace {sink.address} dev eth0 lladdr {NOBODYS_ADDRESS}")
    try:
        yield
    finally:
        for source, sink in ways:
            source.ip(f"neighbour delete {sink.address} dev eth0")


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


class Etcd(servers.Etcd):
    def call(self, method, **fields):
        query = json.dumps({name: base64.b64encode(one).decode() for name, one in fields.items()})
        answer = self.curl(f"/v3/kv/{method}", "--data", query)
        assert answer.returncode == 0, answer
        return json.loads(answer.stdout)

    def put(self, key, value, prefix):
        self.call("put", key=f"{prefix}/v1/{key}".encode(), value=json.dumps(value).encode())

    def entries(self, folder, prefix="/cloche"):
        """The values in that folder of a cluster's, by the rest of their keys."""
        start = f"{prefix}/v1/{folder}/".encode()
        pairs = self.call("range", key=start, range_end=start + b"\xff").get("kvs", [])
        decoded = ((base64.b64decode(one["key"]), base64.b64decode(one["value"])) for one in pairs)
        return {key.removeprefix(start).decode(): json.loads(value) for key, value in decoded}

    @contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()
            self.until_ready()

    def wipe(self):
        with self.down():
            shutil.rmtree(self.folder / "data")


class S3(servers.S3):
    def listing(self, query, element):
        answer = self.signed(query)
        assert answer.returncode == 0, answer
        return ElementTree.fromstring(answer.stdout).findall(f"{{*}}{element}")

    def objects(self):
        """Their sizes, by the last part of their names."""
        return {
            one.findtext("{*}Key").rpartition("/")[2]: int(one.findtext("{*}Size"))
            for one in self.listing("", "Contents")
        }

    def open_uploads(self):
        return [one.findtext("{*}Key") for one in self.listing("?uploads=", "Upload")]
