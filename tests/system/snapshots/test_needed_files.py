"""A snapshot keeps the image that it needs, whatever becomes of the name and of the cache."""

import shutil

from harness.snapshots import folders_in
from harness.waiting import eventually
from pool.conftest import own_site, shared_images  # noqa: F401
from pool.test_replaced_image import publish
from snapshots.caches import with_filled_cache
from snapshots.support import own_node, restart, stopped

LOOK = "cat note; md5sum /usr/bin/git"


def test_snapshots_work_after_the_whole_cache_is_removed(site, home, vm):
    vm.remove()  # It has filled the shared cache.
    site = with_filled_cache(site, home / "cache")

    with own_node(site, home, pool={"keep_warm": False}) as node:
        box, sleeper = node.api.create(), node.api.create(backend="microvm")
        for one in (box, sleeper):
            one.output("echo kept >note")
        expected = box.output(LOOK)
        checkpoints = [box.checkpoint()["id"], sleeper.checkpoint()["id"]]
        box.remove()
        sleeper.hibernate()

        with stopped(node):
            shutil.rmtree(site.cache)
        for one in (sleeper, *(node.api.create(checkpoint=one) for one in checkpoints)):
            assert one.output(LOOK) == expected
        assert sleeper.fork()[0].output(LOOK) == expected
        assert not list(site.cache.glob("kernels/*/*")), "it fetched a kernel"
        assert "building the image" not in node.log()
    shutil.rmtree(site.cache)


def test_a_snapshot_stays_with_its_image_when_the_name_moves_on(own_site, home):  # noqa: F811
    old = publish(own_site, "app", "old")
    with own_node(own_site, home) as node:
        box = node.api.create(image="app")
        checkpoint = box.checkpoint()["id"]
        new = publish(own_site, "app", "new")

        heirs = [*box.fork(), node.api.create(checkpoint=checkpoint)]
        for heir in heirs:
            assert (heir.record["image_digest"], heir.output("echo $EDITION")) == (old, "old\n")
        assert node.api.create(image="app").record["image_digest"] == new

        kept = node.data_dir / "plugins/images"
        assert [f"sha256:{folder.name}" for folder in folders_in(kept)] == [old]
        for one in (box, *heirs):
            one.remove()
        node.api.delete("checkpoints", checkpoint).ok(204)
        restart(node)
        eventually(lambda: not folders_in(kept))
