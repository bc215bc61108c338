"""A Podman service of the tests' own, which shares nothing with any that the host has."""

import json
import os
import shutil
import socket
import subprocess
import tempfile

import pytest

from harness.host import descendants
from harness.waiting import PATIENCE, eventually

# Podman's own are above what some hosts allow.
CONFIG = """
[containers]
default_ulimits = ["nofile=16384:16384", "nproc=16384:16384"]
"""

# Debian's runsc takes every network namespace of a recent kernel for the host's, and refuses it.
RUNTIME_OPTIONS = {"runc": [], "runsc": ["--runtime-flag", "network=none"]}


class Podman:
    """Leaving the `with` block removes its containers and images, and stops it."""

    def __init__(self, folder, runtime="runc"):
        if os.geteuid() != 0:
            pytest.skip("the tests' Podman is run by root")

        self.folder = folder
        self.socket = folder / "engine.sock"
        self.env = os.environ | {"CONTAINERS_CONF": str(folder / "containers.conf")}
        self.command = ["podman", "--cgroup-manager=cgroupfs", "--events-backend=none"]

        # Podman takes no long path for it.
        self.runroot = tempfile.mkdtemp(prefix="cloche-podman-")
        self.command += [f"--root={folder}/root", f"--tmpdir={folder}/tmp"]
        self.command += [f"--runroot={self.runroot}"]
        self.command += [f"--runtime={shutil.which(runtime)}", *RUNTIME_OPTIONS[runtime]]
        self.process = None

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "containers.conf").write_text(CONFIG)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.run("rm", "--all", "--force", "--time=0")
        self.run("rmi", "--all", "--force")
        subprocess.run(["umount", "--quiet", self.folder / "root/overlay"], check=False)
        shutil.rmtree(self.runroot)

    def start(self):
        service = [*self.command, "system", "service", "--time=0", f"unix://{self.socket}"]

        # When a container runs out of memory, its monitor leaves a file in the working directory.
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                service, env=self.env, cwd=self.folder, stdout=log, stderr=log
            )
        eventually(self.listens)

    def stop(self):
        self.process.kill()
        self.process.wait(PATIENCE)

    def listens(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(self.socket)) == 0

    def run(self, *arguments):
        command = [*self.command, *map(str, arguments)]
        result = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def containers(self):
        return json.loads(self.run("ps", "--all", "--format=json"))

    def inspect(self, sandbox):
        (record,) = json.loads(self.run("inspect", *self.ids_of(sandbox)))
        return record

    def ids_of(self, sandbox):
        return self.run("ps", "-aq", f"--filter=label=cloche.sandbox={sandbox.id}").split()

    def processes_of(self, sandbox):
        """Host pids: the container's monitor, and all below it."""
        monitor = self.inspect(sandbox)["State"]["ConmonPid"]
        return [monitor, *descendants(monitor)]
