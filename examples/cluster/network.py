"""Hosts on one switch, each a network namespace. None has a link to the real host's network.

The namespaces have no names. Each is held by a process that ends when this one does. Without
root, they all belong to one new user namespace.
"""

import os
import shutil
import subprocess
from collections.abc import Sequence
from typing import Self

IS_ROOT = os.geteuid() == 0

# Debian keeps sbin out of an ordinary user's PATH.
IP = shutil.which("ip") or "/usr/sbin/ip"


class Namespace:
    """`enter` goes in front of a command line, which then runs inside as its root."""

    def __init__(self, unshare: Sequence[str]) -> None:
        self.holder = subprocess.Popen(
            [*unshare, "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        if not (self.holder.stdout and self.holder.stdout.readline()):
            raise RuntimeError(
                "cannot make a network namespace; that takes root or user namespaces"
            )

        user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        self.enter = ["nsenter", f"--target={self.holder.pid}", "--net", *user]

    def ip(self, *commands: str) -> None:
        batch = "\n".join(commands)
        subprocess.run([*self.enter, IP, "-batch", "-"], input=batch, text=True, check=True)

    def close(self) -> None:
        self.holder.communicate()


class Host(Namespace):
    """`launcher` goes in front of a command line, which then runs on this host as the caller."""

    def __init__(self, switch: Namespace, number: int) -> None:
        super().__init__([*switch.enter, "unshare", "--net"])
        self.address = f"10.77.0.{number}"

        caller = ["unshare", f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
        self.launcher = self.enter if IS_ROOT else [*self.enter, *caller]

        switch.ip(
            f"link add port{number} type veth peer name eth0 netns {self.holder.pid}",
            f"link set port{number} master switch up",
        )
        self.ip("link set lo up", f"address add {self.address}/24 dev eth0", "link set eth0 up")


class Network:
    def __init__(self) -> None:
        user = [] if IS_ROOT else ["--map-root-user"]
        self.switch = Namespace(["unshare", "--net", *user])
        self.switch.ip("link add name switch type bridge", "link set switch up")
        self.hosts: list[Host] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for namespace in (*self.hosts, self.switch):
            namespace.close()

    def add_host(self) -> Host:
        self.hosts.append(Host(self.switch, len(self.hosts) + 1))
        return self.hosts[-1]
