"""Limits on how many of a kind run at once. Each test asks for one more, which must wait."""

import secrets
from concurrent.futures import ThreadPoolExecutor

from harness import oci
from harness.node import Node
from harness.origins import Origin
from harness.packages import Index, page_path
from images.support import lone_node, new_image
from limits.gate import Gate
from limits.support import MIB, with_s3
from python_tools.support import offline_config


def side_by_side(work, items, gate):
    with ThreadPoolExecutor(len(items)) as threads:
        results = threads.map(work, items)
        gate.open_for(len(items) - 1)
        return list(results)


def test_pulls(site, home):
    gate, names = Gate(), ["one", "two", "three"]
    routes = {f"/v2/{name}/manifests/1": gate.refuse_later for name in names}

    with Origin(routes=routes) as registry:
        host = f"127.0.0.1:{registry.port}"
        with lone_node(site, home, registries=[host]) as node:
            side_by_side(lambda name: node.api.try_create(image=f"{host}/{name}:1"), names, gate)
    assert {request.target for request in registry.requests} >= set(routes)


def test_builders(site, home):
    gate, names = Gate(), [f"absent{secrets.token_hex(4)}" for _ in range(5)]

    def run(name):
        call = {"script": "", "dependencies": [name]}
        return node.api.request("POST", "/v1/tools/execute_python", call)

    with Index() as index, Node(site, home, offline_config(index, warm=0)) as node:
        index.routes |= dict.fromkeys(map(page_path, names), gate.refuse_later)
        side_by_side(run, names, gate)
    assert all(map(index.lookups, names))


def test_requests_for_an_object(site, home):
    gate, parts = Gate(), []

    def as_s3(exchange):
        exchange.read_body()
        if "partNumber=" in exchange.path:
            parts.append(exchange.path)
            gate.hold()
        status = 404 if exchange.command == "GET" else 200
        exchange.answer(status, b"<Result><UploadId>1</UploadId></Result>", ("ETag", "any"))

    with Origin(routes={"/bucket*": as_s3}) as server:
        node = with_s3(lone_node(site, home), server, part_mb=5)
        with node, ThreadPoolExecutor(1) as thread:
            oci.load(node.api, "tiny", new_image())
            box = node.api.create(image="tiny")
            box.put("data", secrets.token_bytes(16 * MIB)).ok()

            checkpoint = thread.submit(box.checkpoint)
            gate.open_for(3)
            checkpoint.result()
    assert len(parts) == 4
