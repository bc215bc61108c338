"""Calling the Python tools, and reading their answers."""

import base64
import json
import struct
from dataclasses import replace

from harness.egress import allowing, reaching
from harness.machines import plain_config
from harness.mcp_client import success
from harness.packages import INDEX_HOST

# What takes long to make, and is the same for every test.
LASTING = ("disks", "goldens", "images", "initrds", "kernels", "probes")

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def without_environments(site, folder):
    """A site whose cache is `folder`, with this one's images but none of its Python packages."""
    folder.mkdir(mode=0o700)
    for name in LASTING:
        (site.cache / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / name).symlink_to(site.cache.resolve() / name)
    return replace(site, cache=folder)


def offline_config(index, **python):
    """A node whose builders can reach only servers of the tests."""
    proxy = reaching(INDEX_HOST, upstream_proxy="", no_proxy="")
    usual = {"index_url": index.simple, "builder_egress": allowing(INDEX_HOST), "warm": 1}
    chosen = {key: value for key, value in (usual | python).items() if value is not None}
    return plain_config(python=chosen, **{"egress-proxy": proxy})


def block(*toml):
    """A PEP 723 block of these lines."""
    return "".join(f"# {line}\n" for line in ["/// script", *toml, "///"])


def needing(*requirements):
    return block(f"dependencies = {json.dumps(requirements)}")


def printed(server, script, **arguments):
    """The stdout of a script that must succeed."""
    result = success(server.call("execute_python", script=script, **arguments))
    assert result["exit_code"] == 0, result
    return result["stdout"]


def cell(server, code, **arguments):
    return success(server.call("run_python_cell", code=code, **arguments))


def value(server, code, **arguments):
    """The text of a cell's last expression."""
    result = cell(server, code, **arguments)
    assert "result" in result, result
    return result["result"]["text"]


def pictures(result):
    blocks = [one for one in result["content"] if one["type"] == "image"]
    assert all(one["mimeType"] == "image/png" for one in blocks), blocks
    return [base64.b64decode(one["data"], validate=True) for one in blocks]


def width_of(png):
    assert png.startswith(PNG[:8]) and png.endswith(PNG[-12:])
    return struct.unpack_from(">I", png, 16)[0]


def resources(result):
    """By URI."""
    found = [one["resource"] for one in result["content"] if one["type"] == "resource"]
    return {one["uri"]: one for one in found}
