"""Limits that refuse a request. Those of a request's bytes are in api/test_bad_requests.py."""

import functools
from contextlib import ExitStack

from harness.processes import start
from harness.thoroughness import only_if_thorough
from limits.support import INVALID, KIB, TOO_LARGE, check_pair, each

DAY = 86_400
YEAR = 365 * DAY


def create(box, **spec):
    reply = box.api.try_create(**spec)
    if reply.status == 201:
        box.api.delete("sandboxes", reply.json()["id"]).ok(204)
    return reply


def with_env_of(box, size):
    return create(box, env={"A": "x" * 998, "B": "x" * (size - 1002)})


def with_globs(box, count):
    return box.post("search", pattern="x", include=["*"], exclude=["a"] * (count - 1))


def with_replacement_of(box, size):
    return box.post("replace", pattern="x", replacement="y" * size)


def with_signal(box, number):
    return start(box, ["cat"]).signal(str(number))


SIZES = {
    "user": (256, lambda box, size: box.try_exec(":", user="0" * size)),
    "env of a create": (128 * KIB, with_env_of),
    "checkpoint name": (256, lambda box, size: box.post("checkpoints", name="x" * size)),
    "globs": (256, with_globs),
    "glob": (4095, lambda box, size: box.post("search", pattern="x", exclude=["x" * size])),
    "pattern": (64 * KIB, lambda box, size: box.post("search", pattern="x" * size)),
    "replacement": (512 * KIB, with_replacement_of),
}

NUMBERS = {
    "cpus": (64, lambda box, n: create(box, cpus=n)),
    "ttl": (10 * YEAR, lambda box, n: create(box, ttl_seconds=n)),
    "wait": (3600, lambda box, n: create(box, wait_seconds=n)),
    "checkpoint ttl": (10 * YEAR, lambda box, n: box.post("checkpoints", ttl_seconds=n)),
    "timeout": (YEAR, lambda box, n: box.try_exec(":", timeout_seconds=n)),
    "preview ttl": (30 * DAY, lambda box, n: box.post("previews", port=80, ttl_seconds=n)),
    "port": (65_535, lambda box, n: box.post("previews", port=n)),
    "rows": (65_535, lambda box, n: box.post("terminals", argv=["true"], rows=n)),
    "columns": (65_535, lambda box, n: box.post("terminals", argv=["true"], columns=n)),
    "signal": (64, with_signal),
    "depth": (2048, lambda box, n: box.query("files/list", depth=n)),
    "page of files": (10_000, lambda box, n: box.query("files/list", limit=n)),
    "page of matches": (10_000, lambda box, n: box.post("search", pattern="x", limit=n)),
    "page of sandboxes": (1000, lambda box, n: box.api.request("GET", f"/v1/sandboxes?limit={n}")),
}


@each(SIZES)
def test_a_size(box, row):
    limit, send = row
    check_pair(functools.partial(send, box), limit, TOO_LARGE)


@each(NUMBERS)
def test_a_number(box, row):
    limit, send = row
    check_pair(functools.partial(send, box), limit, INVALID)


def test_volumes(box):
    uses = [{"name": name, "path": f"/mnt/{name}"} for name in "abcde"]
    for use in uses[:4]:
        box.api.create_volume(use["name"])
    check_pair(lambda count: create(box, volumes=uses[:count]), 4, TOO_LARGE)


def test_forks_by_a_tool(box):
    def fork(count):
        return box.api.request(
            "POST", "/v1/tools/fork_sandbox", {"sandbox_id": box.id, "count": count}
        )

    before = {one["id"] for one in box.api.all("sandboxes")}
    assert not fork(16).ok()["is_error"]
    assert "16" in fork(17).refused(*INVALID)

    children = {one["id"] for one in box.api.all("sandboxes")} - before
    assert len(children) == 16
    for child in children:
        box.api.delete("sandboxes", child)


@only_if_thorough
def test_children(box):
    with ExitStack() as stack:
        children = [stack.enter_context(child) for child in box.fork(children=[{}] * 256)]
        assert len({child.id for child in children}) == 256
        assert children[-1].output("echo last") == "last\n"
    assert "256" in box.post("fork", children=[{}] * 257).refused(*TOO_LARGE)


@only_if_thorough
def test_a_microvms_least_memory(node):
    assert "192" in node.api.try_create(backend="microvm", memory_mb=191).refused(*INVALID)
    with node.api.create(backend="microvm", memory_mb=192) as box:
        assert box.output("echo up") == "up\n"
