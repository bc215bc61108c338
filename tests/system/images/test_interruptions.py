"""An import that is cut off leaves no image, and its scratch folder goes."""

import signal
from contextlib import closing

from harness import oci
from harness.archives import file
from harness.waiting import eventually
from images.support import folder_of, leftovers, mark_of, new_image, store_of

# Enough that their unpacking can be caught in the act.
MANY_FILES = 10_000


def begin_upload(node, name, data, sent):
    connection = node.api.connect()
    headers = node.api.headers() | {"Content-Length": len(data)}
    connection.request("PUT", f"/v1/images/{name}", data[:sent], headers)
    return closing(connection)


def test_an_upload_that_breaks_off(fresh):
    old = new_image()
    oci.load(fresh.api, "app", old)

    data = oci.archive(new_image())
    with begin_upload(fresh, "app", data, len(data) // 2):
        eventually(lambda: leftovers(fresh))
    eventually(lambda: not leftovers(fresh))
    assert mark_of(fresh, "app") == old.mark


def test_a_prune_spares_an_upload_that_is_under_way(fresh):
    image = new_image()
    data = oci.archive(image)
    with begin_upload(fresh, "app", data, 1000) as connection:
        eventually(lambda: leftovers(fresh))
        fresh.api.request("DELETE", "/v1/images?unnamed=true").ok()
        connection.send(data[1000:])
        assert connection.getresponse().status == 201
    assert mark_of(fresh, "app") == image.mark


def test_a_node_that_is_killed_while_it_unpacks(fresh):
    image = new_image(oci.layer(*(file(f"many/{number}") for number in range(MANY_FILES))))
    data = oci.archive(image)
    with begin_upload(fresh, "app", data, len(data)):
        eventually(lambda: list(store_of(fresh).glob("incoming.*/image/rootfs/many")))
        fresh.stop(signal.SIGKILL)
    assert leftovers(fresh)

    fresh.start()
    fresh.api.get("images", "app").refused(404, "not_found")
    assert not folder_of(fresh, image.digest).exists()
    eventually(lambda: not list(store_of(fresh).glob("incoming.*")))

    assert not oci.load(fresh.api, "app", image)["reused"]
    assert leftovers(fresh) == []
    with fresh.api.create(image="app") as box:
        assert len(box.output("ls /many").split()) == MANY_FILES
