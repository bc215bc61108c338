"""A recipe's packages: Debian's from the host's mirror, and Python's from an index on loopback."""

import json
import subprocess

from harness.egress import reaching
from harness.machines import plain_node
from harness.packages import INDEX_HOST, Index, build_wheel, publish
from images.support import folder_of, without_images


def copy_base(site, home):
    """Returns a site that has `base`, but shares no image with the kept cache."""
    with plain_node(site, home / "kept") as node:
        source = folder_of(node, node.api.create().record["image_digest"])
        own = without_images(site, home)
        store = own.own(own.cache / "images/v1")
        subprocess.run(["cp", "-a", source, source.parent / "built", store], check=True)
    return own


def test_packages_of_both_kinds(site, home):
    recipe = {"packages": ["hello"], "python_packages": ["tiny_tool"]}
    (home / "recipe.json").write_text(json.dumps(recipe))
    proxy = {"egress-proxy": reaching(INDEX_HOST)}

    with Index() as index, plain_node(copy_base(site, home), home / "node", **proxy) as node:
        publish(index, build_wheel("tiny_tool", "1.5", command="tiny-tool"))
        env = node.client_env() | {"UV_INDEX_URL": None, "UV_DEFAULT_INDEX": None}
        env["PIP_INDEX_URL"] = index.simple
        result = node.site.run(["image", "build", home, "--name", "stocked"], home, env)
        assert result.returncode == 0, result.stderr

        box = node.api.create(image="stocked")
        assert box.output("hello; tiny-tool") == "Hello, world!\n1.5\n"
        assert box.output("find /var/lib/apt/lists /var/cache/apt -name '*_*'") == ""

        base, stocked = (node.api.get("images", name).ok() for name in ("base", "stocked"))
        assert stocked["config"] == base["config"]
        trees = [folder_of(node, one["digest"]) / "rootfs" for one in (base, stocked)]
        for name in ("etc/ssl/certs/ca-certificates.crt", "etc/hosts"):
            assert (trees[0] / name).read_bytes() == (trees[1] / name).read_bytes()
