"""The command of examples/cluster, from its start to Ctrl-C."""

import os
import re
import signal
import subprocess
from pathlib import Path

from harness.api import Api, Sandbox
from harness.cluster_servers import EXAMPLE, etcd_program, weed_program
from harness.host import descendants, is_alive
from harness.machines import plain_config, write_config
from harness.waiting import PATIENCE, eventually


def host_network():
    show = ("link", "address", "route")
    return [subprocess.check_output(["ip", "-brief", what]) for what in show]


def test_it_starts_three_nodes_and_leaves_nothing(site, home):
    programs = [etcd_program(site).parent, weed_program(site).parent]
    env = os.environ | {
        "PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]]),
        "CLOCHE_CACHE_DIR": str(site.cache),
        "TMPDIR": str(home),
    }
    config = write_config(home, plain_config())
    command = [EXAMPLE / "run.py", "--cloche", site.prefix / "bin/cloche", "--config", config]
    before = host_network()

    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as example:
        try:
            said = ""
            while "Ctrl-C" not in said:
                line = example.stdout.readline()
                assert line, said
                said += line

            token = re.search(r"CLOCHE_TOKEN=(\S+)", said)[1]
            found = re.findall(r"(\w+)=(http://127\.0\.0\.1:\d+) +# pid (\d+)", said)
            apis = {name: Api(url, token) for name, url, _ in found}
            pids = [int(pid) for *_, pid in found]
            networks = {Path(f"/proc/{pid}/ns/net").readlink() for pid in [*pids, "self"]}
            assert (list(apis), len(networks)) == (["one", "two", "three"], 4)
            assert host_network() == before

            boxes = {name: api.create() for name, api in apis.items()}
            assert [box.record["node"] for box in boxes.values()] == list(apis)
            assert Sandbox(apis["three"], boxes["one"].record).output("echo 42") == "42\n"

            # The sandbox of a node that the user has killed must go too.
            started = descendants(example.pid)
            os.kill(pids[0], signal.SIGKILL)
        finally:
            example.send_signal(signal.SIGINT)
        assert example.wait(PATIENCE) == 0

    eventually(lambda: not any(map(is_alive, started)))
    assert list(home.iterdir()) == [config]
