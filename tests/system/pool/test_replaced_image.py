"""An image's name can be pointed at another image while its pool is stocked."""

import hashlib
import json

from harness.host import jail_folders
from harness.waiting import eventually
from pool.support import pool_node, wait_for_stock


def publish(site, name, edition):
    """Names a copy of `base` that differs by one variable, and returns its digest."""
    images = site.cache / "images/v1"
    base = next((images / "built").glob("base-*/")).resolve()
    digest = hashlib.sha256(edition.encode()).hexdigest()

    folder = site.own(images / digest)
    for part in ("rootfs", "rootfs.erofs"):
        (folder / part).symlink_to(base / part)
    config = json.loads((base / "config.json").read_text())
    config["env"]["EDITION"] = edition
    (folder / "config.json").write_text(json.dumps(config))

    link = site.own(images / "names") / ".next"
    link.symlink_to(f"../{digest}")
    link.replace(link.with_name(name))
    return f"sha256:{digest}"


def test_the_very_next_create_gets_the_new_image(own_site, home):
    publish(own_site, "app", "old")
    with pool_node(own_site, home, image="app", warm=2) as node:
        earlier = node.api.create(image="app")
        wait_for_stock(node, 2)

        digest = publish(own_site, "app", "new")
        first = node.api.create(image="app")
        wait_for_stock(node, 2)
        second = node.api.create(image="app")

        assert second.record["source"] == "warm"
        for box in (first, second):
            assert (box.record["image_digest"], box.output("echo $EDITION")) == (digest, "new\n")
        assert earlier.output("echo $EDITION") == "old\n"
        wait_for_stock(node, 2)
        eventually(lambda: len(jail_folders(node.data_dir)) == 3 + 2)


def test_a_name_that_is_withdrawn_gives_no_more_sandboxes(own_site, home):
    publish(own_site, "app", "old")
    with pool_node(own_site, home, image="app", warm=1) as node:
        wait_for_stock(node, 1)
        (own_site.cache / "images/v1/names/app").unlink()

        reply = node.api.request("POST", "/v1/sandboxes", {"image": "app"})
        assert 'no image "app"' in reply.refused(422, "image_unavailable")
