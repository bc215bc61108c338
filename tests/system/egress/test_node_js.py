"""The host's own Node and npm, in a sandbox. Node's fetch ignores the proxy variables."""

import base64
import functools
import gzip
import hashlib
import json
import shutil
from pathlib import Path

import pytest
from harness.archives import file, pack
from harness.host_programs import lend_program
from harness.internet import API, DENIED, OPEN, TOKEN

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and shutil.which("npm")), reason="the host has no node or no npm"
)

FETCH_EACH = """
(async () => {
  for (const url of process.argv.slice(1)) {
    const response = await fetch(url);
    console.log(response.status, (await response.text()).trim());
  }
})()
"""


@functools.cache
def node_in(box):
    npm = Path(shutil.which("npm")).resolve().parents[1]
    parts = {f"npm/{name}": npm / name for name in ("bin", "lib", "node_modules", "package.json")}
    return lend_program(box, Path(shutil.which("node")), parts)


def test_fetch_reaches_allowed_hosts_and_reads_a_refusal(box, internet):
    urls = [internet.secure.url(OPEN), internet.secure.url(API), internet.plain.url(DENIED)]
    tunnelled, intercepted, denied = box.output(
        [*node_in(box), "-e", FETCH_EACH, *urls]
    ).splitlines()
    assert tunnelled == intercepted == "200 hello"
    assert denied.startswith("403 ") and f"--allow-host {DENIED}" in denied

    sent = [request.headers["Authorization"] for request in internet.secure.requests]
    assert sent == [None, f"Bearer {TOKEN}"]


def test_npm_trusts_interception(box, internet):
    origin = internet.secure
    manifest = {"name": "tiny", "version": "1.0.0"}
    module = b"module.exports = 42;\n"
    entries = (
        file("package/package.json", json.dumps(manifest).encode()),
        file("package/index.js", module),
    )
    tarball = gzip.compress(pack(*entries))

    digest = base64.b64encode(hashlib.sha512(tarball).digest()).decode()
    dist = {"tarball": origin.url(API, "/tiny.tgz"), "integrity": f"sha512-{digest}"}
    versions = {"1.0.0": manifest | {"dist": dist}}
    listing = json.dumps({"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions})
    origin.routes["/tiny"] = lambda exchange: exchange.answer(200, listing.encode())
    origin.routes["/tiny.tgz"] = lambda exchange: exchange.answer(200, tarball)

    npm = [*node_in(box), "/opt/node/npm/bin/npm-cli.js", f"--registry={origin.url(API)}"]
    quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retries=0"]
    box.output([*npm, *quiet, "--prefix=by-npm", "install", "tiny"])
    assert box.get("by-npm/node_modules/tiny/index.js").body == module
    assert {request.headers["Authorization"] for request in origin.requests} == {f"Bearer {TOKEN}"}
