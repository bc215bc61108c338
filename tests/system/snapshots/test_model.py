"""Threads make seeded lifecycle calls at once, and every reply must fit the state machine.

The seed fixes each thread's draws. How the threads interleave is up to the host.
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from harness.machines import listed_ids
from snapshots import journal
from snapshots.callers import VOLUME, Caller
from snapshots.history import History
from snapshots.holdings import Holdings
from snapshots.seeded import SEED, lone_node, scaled

THREADS = 4
MAX_SANDBOXES = 5
CALLS = {"microvm": 140, "namespace": 400}

# A run goes on until it has met all of these, or has become this many times too long.
WANTED = {
    *((operation, "ok") for operation in ("create", "append", "fork", "checkpoint", "branch")),
    *((operation, "ok") for operation in ("lease", "get", "list", "delete", "delete_checkpoint")),
    ("read_volume", "ok"),
    ("create", "conflict"),
    ("create", "no_capacity"),
    ("fork", "no_capacity"),
    ("append", "not_found"),
}
MOST_OVERTIME = 8


def is_deleted(thing):
    return any(call.operation.startswith("delete") for call in thing.calls)


def undeleted(things):
    return [thing for thing in things if not is_deleted(thing)]


def pick(things, chance):
    """Now and then, one that is known to be gone."""
    return chance.choice((chance.random() < 0.93 and undeleted(things)) or things)


def step(caller, chance):
    """The weights keep the node near its limit, with so few sandboxes that calls collide."""
    boxes, checkpoints = undeleted(caller.sandboxes), undeleted(caller.checkpoints)
    holders = [box for box in boxes if box.volume]
    box = pick(caller.sandboxes, chance)
    choices = [
        (4, caller.create),
        (3 if holders else 12, lambda: caller.create("writer")),
        (3 if holders else 8, lambda: caller.create("reader")),
        (2 * len(holders) ** 2, lambda: caller.delete(chance.choice(holders))),
        (22, lambda: caller.append(box)),
        (7, lambda: caller.fork(box, chance.randint(1, 2))),
        (7 if len(checkpoints) < 3 else 0, lambda: caller.checkpoint(box)),
        (8, lambda: caller.hibernate(box)),
        (4, lambda: caller.lease(box)),
        (1, lambda: caller.let_expire(box)),
        (6, lambda: caller.get(box)),
        (4, caller.list),
        (len(boxes) ** 2, lambda: caller.delete(box)),
        (12 * bool(holders), lambda: caller.use_volume(chance.choice(holders))),
        (7 * bool(checkpoints), lambda: caller.branch(pick(caller.checkpoints, chance))),
        (2 * len(checkpoints), lambda: caller.delete_checkpoint(pick(caller.checkpoints, chance))),
    ]
    weights, actions = zip(*choices, strict=True)
    chance.choices(actions, weights)[0]()


def outcomes(history):
    return Counter((call.operation, call.code) for call in list(history.calls))


def run_threads(caller, count):
    history = caller.history
    wanted = WANTED | {("hibernate", "ok" if history.can_hibernate else "unsupported")}

    def work(number):
        chance = Random(f"{SEED}/{number}")
        while len(history.calls) < count or wanted - outcomes(history).keys():
            missing = wanted - outcomes(history).keys()
            assert not missing or len(history.calls) < max(count, 200) * MOST_OVERTIME, missing
            step(caller, chance)

    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(work, range(THREADS)))


def read_and_delete_all(caller):
    """Whatever is left shows its marks once more. Those that run go first, to make room."""

    def is_hibernated(thing):
        return caller.get(thing).reply.get("state") == "hibernated"

    for box in sorted(undeleted(caller.sandboxes), key=is_hibernated):
        caller.append(box)
        caller.delete(box)

    for checkpoint in undeleted(caller.checkpoints):
        assert caller.branch(checkpoint).ok
        caller.delete_checkpoint(checkpoint)
        caller.append(caller.sandboxes[-1])
        caller.delete(caller.sandboxes[-1])

    assert caller.create("writer").ok
    caller.use_volume(caller.sandboxes[-1])
    caller.delete(caller.sandboxes[-1])


def check_that_every_place_is_free(api):
    boxes = [api.create(backend="namespace") for _ in range(MAX_SANDBOXES)]
    api.try_create().refused(503, "no_capacity")
    for box in boxes:
        box.remove()


@pytest.mark.parametrize("backend", CALLS)
def test_concurrent_calls_fit_the_state_machine_and_nothing_leaks(site, home, backend):
    limits = {"max_sandboxes": MAX_SANDBOXES}

    # Spare VMMs bring races of their own, but would hide a leaked jail.
    with lone_node(site, home, backend, limits, keep_warm=SEED % 2 == 1) as node:
        api, holdings = node.api, Holdings(node)
        journal.make_template(api)
        api.create_volume(VOLUME)

        history = History(MAX_SANDBOXES, can_hibernate=backend == "microvm")
        caller = Caller(holdings, history)
        try:
            assert caller.create("writer").ok and caller.use_volume(caller.sandboxes[0]).ok
            assert caller.create().ok
            run_threads(caller, scaled(CALLS[backend]))
            read_and_delete_all(caller)
        finally:
            print(*sorted(history.calls, key=lambda call: call.start), sep="\n")
            print(sorted(outcomes(history).items()))

        violations = list(history.violations())
        assert not violations, "\n".join(violations)
        assert any(
            one.overlaps(two) for box in caller.sandboxes for one in box.calls for two in box.calls
        )

        assert listed_ids(api) == []
        assert api.all("checkpoints") == []
        check_that_every_place_is_free(api)
        api.delete("volumes", VOLUME).ok(204)
        api.delete("templates", journal.TEMPLATE).ok(204)
        holdings.expect_nothing()
