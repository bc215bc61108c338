#!/usr/bin/python3
"""Runs a cluster of three nodes on this machine until Ctrl-C, and then removes all of it."""

import argparse
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from doorway import Doorway
from network import Host, Network
from programs import find_etcd, find_weed
from servers import S3, START_SECONDS, Etcd, member_settings

NAMES = ("one", "two", "three")
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
HOST_MEMORY_MB = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20

Settings = dict[str, Any]


def merged(under: Settings, over: Settings) -> Settings:
    both = (key for key in over if isinstance(under.get(key), dict))
    return under | over | {key: merged(under[key], over[key]) for key in both}


class Node:
    """Leaving the `with` block deletes the sandboxes, which would outlive it, and stops it."""

    def __init__(self, cloche: str, host: Host, home: Path, env: dict[str, str]) -> None:
        home.mkdir()
        self.home = home
        self.command = [*host.launcher, cloche, "serve", "--config", str(home / "config.json")]
        self.env = env | {"CLOCHE_DATA_DIR": str(home / "data")}
        self.doorway = Doorway(home / "api.sock")

    def configure(self, settings: Settings) -> None:
        # The same port inside as outside makes the URLs of previews work.
        http = {"listen": f"127.0.0.1:{self.doorway.port}", "socket": str(self.doorway.target)}
        config = merged(settings, {"plugins": {"http": http}})
        (self.home / "config.json").write_text(json.dumps(config, indent=2))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is not None:
            self.start()
        try:
            while ours := [one for one in self.sandboxes() if one["node"] == self.home.name]:
                for sandbox in ours:
                    self.request("DELETE", f"/v1/sandboxes/{sandbox['id']}")
        finally:
            self.process.terminate()
            self.process.wait()

    def start(self) -> None:
        with (self.home / "node.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        if not (self.process.stdout and self.process.stdout.readline()):
            raise RuntimeError(f"a node did not start:\n{(self.home / 'node.log').read_text()}")

    def request(self, method: str, path: str) -> Any:
        connection = HTTPConnection("127.0.0.1", self.doorway.port, timeout=START_SECONDS)
        headers = {"Authorization": f"Bearer {self.env['CLOCHE_TOKEN']}"}
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            body = response.read()
        if response.status >= 400 and response.status != 404:
            raise RuntimeError(f"{method} {path} failed: {body.decode()}")
        return json.loads(body or b"null")

    def sandboxes(self) -> list[Settings]:
        found: list[Settings] = []
        page: Settings = {"next_cursor": "0"}
        while cursor := page.get("next_cursor"):
            page = self.request("GET", f"/v1/sandboxes?cursor={cursor}")
            found += page["sandboxes"]
        return found

    def until_it_knows_all(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while len(self.request("GET", "/v1/nodes")["nodes"]) < len(NAMES):
            if time.monotonic() > deadline:
                raise RuntimeError(f"a node is alone:\n{(self.home / 'node.log').read_text()}")
            time.sleep(0.05)


def fill_cache(cloche: str, folder: Path, env: dict[str, str], settings: Settings) -> None:
    """The nodes reach no package mirror, so the default image and the kernel are made first."""
    config = folder / "config.json"
    config.write_text(json.dumps(settings))
    command = [cloche, "run", "--config", str(config), "--backend", "microvm", "--", "true"]
    alone = env | {"CLOCHE_DATA_DIR": str(folder / "data")}
    subprocess.run(command, env=alone, stdin=subprocess.DEVNULL, check=True)


def run(stack: ExitStack, cloche: str, extra: Settings) -> None:
    programs = find_etcd(), find_weed()
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cloche-cluster-")))
    folder.chmod(0o711)

    env = {name: value for name, value in os.environ.items() if name != "CLOCHE_URL"}
    env |= {"CLOCHE_TOKEN": secrets.token_hex(16), "CLUSTER_SECRET": secrets.token_hex(32)}
    share = {"defaults": {"memory_mb": 512}, "limits": {"max_memory_mb": HOST_MEMORY_MB // 4}}
    settings = merged(share, extra)

    network = stack.enter_context(Network())
    etcd = stack.enter_context(Etcd(programs[0], network.add_host(), folder / "etcd"))
    s3 = stack.enter_context(S3(programs[1], network.add_host(), folder / "s3"))
    fill_cache(cloche, folder, env, settings)
    etcd.until_ready()
    s3.until_ready()

    nodes = []
    for name in NAMES:
        host = network.add_host()
        node = Node(cloche, host, folder / name, env | s3.env | {"no_proxy": "*"})
        node.configure(merged({"plugins": member_settings(name, host, etcd, s3)}, settings))
        stack.enter_context(node.doorway)
        nodes.append(stack.enter_context(node))
    for node in nodes:
        node.until_it_knows_all()

    print(f"The cluster is up. Its configs and logs are in {folder}. In another terminal:\n")
    print(f"  export CLOCHE_TOKEN={env['CLOCHE_TOKEN']}")
    for node in nodes:
        print(f"  {node.home.name}={node.doorway.url}    # pid {node.process.pid}")
    print("  export CLOCHE_URL=$one\n\nCtrl-C removes it, with all its sandboxes.", flush=True)
    while True:
        signal.pause()


def stop(*_: object) -> None:
    for number in STOPS:
        signal.signal(number, lambda *_: None)
    sys.exit(0)


def main() -> None:
    checkout = str(Path(__file__).resolve().parents[2] / "cloche")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cloche", default=checkout, help="the program; by default, ./cloche")
    parser.add_argument("--config", type=Path, help="more settings for every node")
    options = parser.parse_args()

    for number in STOPS:
        signal.signal(number, stop)
    try:
        with ExitStack() as stack:
            run(
                stack,
                options.cloche,
                json.loads(options.config.read_text()) if options.config else {},
            )
    except (OSError, RuntimeError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
