"""Nodes that default to the fast backend, and what their machines hold on the host."""

import json
import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

from harness.host import descendants, is_alive, jail_folders, read_proc
from harness.node import Node, settings
from harness.probes import jailed_processes


def plain_config(limits=None, **plugins):
    """It never waits for the KVM probe."""
    config = settings(**plugins)
    config["plugins"].setdefault("microvm", {})["accelerator"] = "tcg"
    return config | {"defaults": {"backend": "namespace"}, "limits": limits or {}}


def plain_node(site, home, limits=None, **plugins):
    return Node(site, home, plain_config(limits, **plugins))


def write_config(home, config):
    path = home / "config.json"
    path.write_text(json.dumps(config))
    return path


def refusal_to_serve(site, home, config_file, listen="127.0.0.1:0"):
    """What `cloche serve` says when it must not start."""
    result = site.run(["serve", "--config", config_file, "--listen", listen], home)
    assert (result.returncode, result.stdout) == (125, b""), result.stderr
    return result.stderr.decode()


def listed_ids(api, query=""):
    return [
        record["id"] for record in api.request("GET", f"/v1/sandboxes{query}").ok()["sandboxes"]
    ]


def machine_folder(node, sandbox):
    with closing(sqlite3.connect(f"file:{node.data_dir}/state.db?mode=ro", uri=True)) as database:
        records = [json.loads(text) for (text,) in database.execute("SELECT record FROM sandboxes")]
    (machine,) = (record["machine"] for record in records if record["id"] == sandbox.id)
    return node.data_dir / "plugins" / machine["backend"] / machine["handle"]


def kill_machines(node):
    """Kills from outside, as the host's out-of-memory killer would."""
    pids = jailed_processes(node.process)
    assert pids
    for pid in pids:
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            continue


class Footprint:
    """The processes below `pid`, and the machines in `data_dir`, as they are at this moment."""

    def __init__(self, pid, data_dir):
        self.pids = descendants(pid)
        self.handles = [folder.name for folder in jail_folders(data_dir)]
        assert self.pids and self.handles

    def remains(self):
        """Its processes, mounts, loop devices and cgroups that still exist."""
        held = read_proc("self", "mountinfo").splitlines()
        for backing_file in Path("/sys/block").glob("loop*/loop/backing_file"):
            try:
                held.append(backing_file.read_text())
            except OSError:
                continue
        held += [folder for folder, _, _ in os.walk("/sys/fs/cgroup")]

        ours = [thing for thing in held if any(handle in thing for handle in self.handles)]
        return ours + [pid for pid in self.pids if is_alive(pid)]
