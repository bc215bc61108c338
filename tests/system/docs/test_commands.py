"""The commands of a page, in order, in one shell, as a reader with a running node would type them.

Pages about installing, plugins and the SDKs have tests beside those of their subjects.
"""

import re
import subprocess

from cli.support import Cli
from harness import oci
from harness.archives import file
from harness.documents import code_blocks
from harness.egress import egress_node, reaching
from harness.machines import plain_node
from harness.node import Node
from harness.origins import Authority, Origin
from harness.packages import INDEX_HOST, Index, build_wheel, publish
from harness.registry import Registry
from harness.site import REPO
from harness.waiting import PATIENCE
from images.support import lone_node, new_image
from python_tools.support import offline_config, without_environments

UNTIL_INTERRUPTED = re.compile(r"^(.*?) +#.*until Ctrl-C$", re.MULTILINE)
PRELUDE = 'exec 2>&1; set -exuo pipefail; fails() { ! "$@"; }\n'


def follow(node, page, instead, signs, leaving_out=()):
    """Each key of `instead` is replaced. A block that has any of `leaving_out` is not typed."""
    blocks = code_blocks(f"docs/{page}", "sh")
    script = "".join(one for one in blocks if not any(words in one for words in leaving_out))
    script = UNTIL_INTERRUPTED.sub(r"timeout 1 \1 || (($? == 124))", script)
    for old, new in instead.items():
        assert old in script, old
        script = script.replace(old, new)

    (node.home / "cloche").symlink_to(node.site.prefix / "bin/cloche")
    (node.home / "examples").symlink_to(REPO / "examples")
    run = subprocess.run(
        ["bash", "-c", PRELUDE + script],
        cwd=node.home,
        env=Cli(node.site, node.home, node.client_env()).environ(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        timeout=PATIENCE,
    )
    assert run.returncode == 0, run.stdout

    output = re.sub(r"^\++ .*\n", "", run.stdout, flags=re.MULTILINE)
    assert [sign for sign in signs if sign not in output] == [], run.stdout


def test_cli(site, home):
    with plain_node(site, home) as node:
        follow(node, "cli.md", {}, ["HELLO\n"])


def test_workbench(site, home):
    instead = {
        'attach "$id" "$terminal"': 'attach "$id" "$terminal" <<<exit',
        'curl "': 'curl --fail --retry 30 --retry-delay 1 "',
        'cloche lsp "$id" python': 'fails cloche lsp "$id" python',
    }
    signs = ["HELLO\n", "world in /tmp\n", "src/main.py\n", "item.cents", 'print("hello")\n']
    with plain_node(site, home) as node:
        follow(node, "workbench.md", instead, signs)


def test_snapshots(site, home):
    with plain_node(site, home) as node:
        signs = ["42\n42\n42\n", "before-upgrade", "ready\n41\n", "results\n42\n"]
        follow(node, "snapshots.md", {}, signs)


def test_http(site, home):
    instead = {
        "http://127.0.0.1:7070": "$CLOCHE_URL",
        "$(cat ~/.local/share/cloche/token)": "$CLOCHE_TOKEN",
        "curl -sS": "curl -sS --fail-with-body",
    }
    signs = ['"stdout":"42\\n"', '{"stdout":"SEVMTE8K"}', "hello", "main.py\n", '"is_error":false']
    with plain_node(site, home) as node:
        follow(node, "http.md", instead, signs)


def test_python(site, home):
    with Index() as index:
        publish(index, build_wheel("six"))
        own_site = without_environments(site, home / "cache")
        with Node(own_site, home / "node", offline_config(index)) as node:
            follow(node, "python.md", {"print(six.PY3)": "six.main()"}, ["1.0\n", "42\n"])


def test_egress(site, home):
    hosts, authority = ("files.example.com", "api.example.com"), Authority(home)
    with Origin(authority.issue(*hosts)) as origin, Index() as index:
        publish(index, build_wheel("six"))
        instead = {
            "cloche run -- curl": "fails cloche run -- curl",
            ".com/": f".com:{origin.port}/",
            "files.example.com --": f"files.example.com:{origin.port} --",
            "'*' -- pip install": f"'*:{index.port}' -- pip install -i {index.simple}",
            " six": f" --trusted-host {INDEX_HOST} six",
        }
        secret = {"provider": "secrets-env", "key": "API_TOKEN", "placeholder_env": "API_KEY"}
        secret |= {"hosts": ["api.example.com"], "ports": [origin.port]}
        proxy = reaching(*hosts, INDEX_HOST, authority=authority, secrets={"api": secret})

        with egress_node(site, home, proxy, env={"API_TOKEN": "private"}) as node:
            signs = ["no rule allows it", "installed six", "*.example.com", "placeholder\nhello"]
            follow(node, "egress.md", instead, signs)
    assert origin.requests[-1].headers["Authorization"] == "Bearer private"


def test_images(site, home):
    """The shipped images have tests of their own, and another stands in for `base`."""
    image = new_image(oci.layer(file("etc/os-release", b"NAME=Shop\n")))
    (home / "saved.tar").write_bytes(oci.as_tar(oci.saved({"shop:1.2": image})))

    with Registry(site, home / "registry") as registry:
        registry.push("team/shop:1.2", new_image())
        instead = {
            "docker save shop:1.2": f"cat {home}/saved.tar",
            "registry.example.com": registry.host,
            "cloche create": "cloche create --image shop",
        }
        with lone_node(site, home, registries=[f"{registry.host}/team"]) as node:
            follow(node, "images.md", instead, ["NAME=Shop\n"], ("--image python", "browser"))
            assert node.api.get("images", "shop").ok()["config"]["env"]["MODE"] == "test"


def test_service(site, home):
    """service/test_page.py has the set-up, and what needs that."""
    with plain_node(site, home) as node:
        follow(node, "service.md", {}, ["namespace"], ("research", "admin.sock"))
