"""The set-up that docs/service.md has its reader type."""

import json
import re
import subprocess
from urllib.parse import urlsplit

from cli.support import Cli
from harness.documents import code_blocks
from harness.waiting import PATIENCE
from service.observing import complaints
from service.support import printed

# It listens on a free port, and boots no microVM.
INSTEAD = {
    ":7443": ":0",
    '"plugins": {': '"defaults": {"backend": "namespace"}, "plugins": {"pool": {"pools": []}, ',
    "cloche serve": "exec cloche serve",
}


def block_with(words):
    (block,) = (one for one in code_blocks("docs/service.md", "sh") if words in one)
    return block


def test_it_serves_a_tenant_over_tls_and_the_admin_over_a_socket(site, home, promtool):
    env = Cli(site, home, {}).environ()
    del env["CLOCHE_DATA_DIR"]
    options = {"cwd": home, "env": env, "stdin": subprocess.DEVNULL}

    def type_in(script):
        command = ["bash", "-c", script]
        return subprocess.run(command, capture_output=True, timeout=PATIENCE, **options)

    set_up = block_with("cloche serve")
    for old, new in INSTEAD.items():
        assert old in set_up
        set_up = set_up.replace(old, new)

    with subprocess.Popen(["bash", "-ec", set_up], stdout=subprocess.PIPE, **options) as node:
        try:
            _, secure = json.loads(node.stdout.readline())["endpoints"]
            port = urlsplit(secure["url"]).port
            used = type_in(block_with("research create").replace(":7443", f":{port}"))
            metrics = printed(type_in(block_with("/metrics")))
        finally:
            type_in(r"""cloche ls --json | grep -oP '"id":"\K\w+' | xargs -r cloche rm""")
            node.terminate()

    assert node.returncode == 0
    assert re.search(r"^research +2 / 2 ", printed(used), re.MULTILINE)
    assert b"over its max_sandboxes of 2" in used.stderr
    assert 'cloche_tenant_sandboxes{tenant="research"} 2' in metrics
    assert complaints(promtool, metrics.encode()) == ""
