"""etcd and SeaweedFS, each alone on a host, and the settings that make a node use them."""

import json
import os
import secrets
import subprocess
import time
from pathlib import Path
from typing import Self

from network import Host

SEAWEEDFS_VERSION = "4.18"
BUCKET = "snapshots"
START_SECONDS = 120
PEER_PORT = 7071

# SeaweedFS puts sockets with fixed names in /tmp. The program may be there, so it is held open.
IN_ITS_OWN_TMP = """
exec 3<"$0"
mount --bind . /tmp
cd /tmp
ln -sf /proc/self/fd/3 "${0##*/}"
exec "./${0##*/}" "$@"
"""


class Server:
    """It keeps its files in `folder`, which is its /tmp. It ends with the thread that starts it."""

    url: str

    def __init__(self, program: Path, host: Host, folder: Path) -> None:
        self.program = program
        self.host = host
        self.folder = folder
        self.log = folder.with_suffix(".log")
        folder.mkdir(mode=0o700)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        confined = [
            "setpriv",
            "--pdeathsig=KILL",
            "unshare",
            "--mount",
            "sh",
            "-ec",
            IN_ITS_OWN_TMP,
        ]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.host.enter, *confined, self.program, *self.arguments()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "HOME": "/tmp"},
                start_new_session=True,
            )

    def until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.program} did not start:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.05)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def curl(self, path: str, *options: str) -> subprocess.CompletedProcess[bytes]:
        command = ["curl", "--disable", "--silent", "--fail-with-body", "--noproxy", "*", *options]
        return subprocess.run([*self.host.launcher, *command, self.url + path], capture_output=True)


class Etcd(Server):
    def __init__(self, program: Path, host: Host, folder: Path) -> None:
        super().__init__(program, host, folder)
        self.url = f"http://{host.address}:2379"

    def arguments(self) -> list[str]:
        return [
            "--data-dir=data",
            f"--listen-client-urls={self.url}",
            f"--advertise-client-urls={self.url}",
            "--auto-compaction-retention=1h",
            # A lone member has nobody to wait for, and no lease is shorter than an election.
            "--heartbeat-interval=20",
            "--election-timeout=200",
        ]

    def is_ready(self) -> bool:
        return self.curl("/health").returncode == 0


class S3(Server):
    """It refuses a request that is not signed with the keys in `env`."""

    def __init__(self, program: Path, host: Host, folder: Path) -> None:
        super().__init__(program, host, folder)
        self.url = f"http://{host.address}:8333"
        self.socket = folder / "s3.sock"
        self.access_key = secrets.token_hex(10)
        self.secret_key = secrets.token_hex(20)
        self.env = {"AWS_ACCESS_KEY_ID": self.access_key, "AWS_SECRET_ACCESS_KEY": self.secret_key}

        identity = {
            "name": "cloche",
            "credentials": [{"accessKey": self.access_key, "secretKey": self.secret_key}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "identities.json").write_text(json.dumps({"identities": [identity]}))

    def arguments(self) -> list[str]:
        return [
            "-logtostderr",
            "server",
            "-dir=.",
            "-ip=127.0.0.1",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=4096",
            "-volume.max=32",
            "-filer.localSocket=filer.sock",
            "-s3",
            "-s3.config=identities.json",
            f"-s3.ip.bind={self.host.address}",
            f"-s3.localSocket={self.socket.name}",
            "-s3.port.iceberg=0",
        ]

    def signed(self, path: str, *options: str) -> subprocess.CompletedProcess[bytes]:
        signing = ["--aws-sigv4", "aws:amz:us-east-1:s3"]
        keys = ["--user", f"{self.access_key}:{self.secret_key}"]
        payload = ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        return self.curl(f"/{BUCKET}{path}", *signing, *keys, *payload, *options)

    def is_ready(self) -> bool:
        """Makes the bucket. Its first write allots its storage, and others meanwhile can fail."""
        self.signed("", "--request", "PUT")
        steps = (["PUT", "--data", "probe"], ["DELETE"])
        return all(self.signed("/probe", "--request", *step).returncode == 0 for step in steps)


def member_settings(name: str, host: Host, etcd: Etcd, s3: S3) -> dict[str, dict[str, object]]:
    """The `plugins` of a node whose variables have CLUSTER_SECRET and the keys of `s3`."""
    return {
        "cluster-etcd": {
            "endpoints": [etcd.url],
            "name": name,
            "listen": f"{host.address}:{PEER_PORT}",
            "secret_env": "CLUSTER_SECRET",
        },
        "store-s3": {"endpoint": s3.url, "bucket": BUCKET},
    }
