"""The node is killed, a machine is killed or the disk fills, at seeded points of each operation.

After each fault, all that was acknowledged is whole, and the node holds nothing else. The seed
fixes each round's operation, fault and moment. What the node is doing just then is up to the host.
"""

import http.client
import itertools
import statistics
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from random import Random

import pytest
from harness.thoroughness import IS_THOROUGH
from harness.users import IS_ROOT
from harness.waiting import PATIENCE, eventually
from snapshots import faults, journal
from snapshots.holdings import Holdings
from snapshots.ledger import Ledger
from snapshots.seeded import SEED, lone_node, scaled

FAULTS = ("kill node", "kill machine", "fill disk")
ON_DISK = ("create", "fork", "checkpoint")
VM_FAULTS = 100 if IS_THOROUGH else 45
PLANS = {"microvm": ((*ON_DISK, "hibernate", "wake"), VM_FAULTS), "namespace": (ON_DISK, 27)}

# As a share of the operation's duration. Some faults come just after the reply.
LATEST_MOMENT = 1.1

# A start takes its room at once, so a disk that is to fill this early is full beforehand.
EARLY_MOMENT = 0.2


@dataclass
class Call:
    operation: str
    request: tuple
    target: str | None = None
    marks: list | None = None  # Those of whatever it makes.
    count: int = 0  # How many it makes.

    @property
    def makes(self):
        return "checkpoints" if self.operation == "checkpoint" else "sandboxes"

    def made(self, reply):
        """The records that a successful reply acknowledges."""
        if not self.count:
            return []
        return reply.json()["sandboxes"] if self.operation == "fork" else [reply.json()]


def prepare(ledger, operation, chance):
    if operation == "create":
        sources = [({"checkpoint": id}, entry.marks) for id, entry in ledger.checkpoints.items()]
        spec, marks = chance.choice([({}, None), ({"template": journal.TEMPLATE}, []), *sources])
        return Call(operation, ("POST", "/v1/sandboxes", spec), marks=marks, count=1)

    id = chance.choice(list(ledger.sandboxes))
    box, marks = ledger.box(id), ledger.sandboxes[id].marks
    match operation:
        case "fork":
            return Call(operation, ("POST", box.route("fork"), {"count": 2}), id, marks, 2)
        case "checkpoint":
            return Call(operation, ("POST", box.route("checkpoints"), {}), id, marks, 1)
        case "hibernate":
            return Call(operation, ("POST", box.route("hibernate")), id)
        case "wake":
            assert box.hibernate()["state"] == "hibernated"
            return Call(operation, ("GET", box.file_route("scribe.py")), id)


def plan(operations, count, chance):
    """Each pair of an operation and a fault gets its share of rounds, spread over the duration."""
    pairs = list(itertools.product(operations, FAULTS))
    chance.shuffle(pairs)
    shares = Counter(itertools.islice(itertools.cycle(pairs), count))
    rounds = [
        (*pair, LATEST_MOMENT * (part + chance.random()) / share)
        for pair, share in shares.items()
        for part in range(share)
    ]
    chance.shuffle(rounds)
    return rounds


class Trial:
    def __init__(self, node):
        self.node = node
        self.holdings = Holdings(node)
        self.ledger = Ledger(self.holdings)
        self.ledger.branch([], template=journal.TEMPLATE)
        self.durations = defaultdict(list)
        self.landed = Counter()  # Faults that came before the reply, and hit no mere bystander.
        self.broke = Counter()  # Those after which the operation did not succeed.

    def send(self, call):
        """The reply, or None if the node died first, and how long that took."""
        started = time.monotonic()
        try:
            reply = self.node.api.request(*call.request)
        except (ConnectionError, http.client.HTTPException):
            reply = None
        self.holdings.jails()
        return reply, time.monotonic() - started

    def calibrate(self, operation, chance):
        call = prepare(self.ledger, operation, chance)
        reply, seconds = self.send(call)
        assert reply.status < 300, reply.body
        self.durations[operation].append(seconds)
        self.enter_results(call, reply)
        self.ledger.prove_all()
        self.ledger.trim(chance)

    def round(self, operation, fault, moment, chance):
        ledger = self.ledger
        call = prepare(ledger, operation, chance)
        bystanders = {ledger.handle_of(id) for id in ledger.sandboxes if id != call.target}
        delay = moment * statistics.median(self.durations[operation][-5:])

        with ThreadPoolExecutor(1) as thread:
            has_struck = threading.Event()
            if fault == "fill disk" and moment < EARLY_MOMENT:
                thread.submit(has_struck.wait, PATIENCE)
            pending = thread.submit(self.send, call)

            wait([pending], delay)
            self.holdings.jails()
            with self.strike(fault, pending, bystanders, chance) as victim:
                has_landed = not pending.done() and victim not in bystanders
                has_struck.set()
            reply, seconds = pending.result()

        has_succeeded = reply is not None and reply.status < 300
        print(f"  at {delay:.3f} of {seconds:.3f} s, {victim=}:", reply and reply.body[:200])
        self.landed[operation, fault] += has_landed
        self.broke[operation, fault] += not has_succeeded
        if has_succeeded and (fault != "fill disk" or not has_landed):
            self.durations[operation].append(seconds)

        if not has_succeeded:
            assert victim not in bystanders, "another sandbox's death broke the call"
            if reply is None and (operation, fault) == ("wake", "kill machine"):
                # The call that wakes is a download, which breaks off once it has begun.
                assert self.node.process.poll() is None
            else:
                check_failure(fault, reply)
        self.enter_results(call, reply)
        if victim:
            self.enter_loss(victim, call.target if is_hibernation(call, reply) else None)
        if call.target in ledger.sandboxes:
            check_state(call, reply, ledger.box(call.target).current())

        ledger.prove_all()
        ledger.trim(chance)

    def strike(self, fault, pending, bystanders, chance):
        match fault:
            case "kill node":
                # Spare VMMs are there to be hit under some nodes, and others' jails can be counted.
                self.node.config["plugins"]["pool"]["keep_warm"] = chance.random() < 0.3
                return faults.killed_node(self.node, pending)
            case "kill machine":
                return faults.killed_machine(self.holdings, pending, bystanders, chance)
            case "fill disk":
                return faults.full_disk(self.node, pending)

    def enter_results(self, call, reply):
        """A refused call made nothing, and one with no reply made all or nothing."""
        ledger = self.ledger
        if reply is None:
            known = ledger.sandboxes.keys() | ledger.checkpoints.keys()
            made = [record for id, record in ledger.listed(call.makes).items() if id not in known]
            assert len(made) in (0, call.count)
        elif reply.status < 300:
            made = call.made(reply)
            assert len(made) == call.count
        else:
            made = []

        add = ledger.add_checkpoint if call.makes == "checkpoints" else ledger.add_sandbox
        for record in made:
            add(record, call.marks)

    def enter_loss(self, victim, saved):
        """Only the sandbox that ran in the killed machine may be lost, and not once it is saved."""
        ledger = self.ledger
        for id in [id for id in ledger.sandboxes if id != saved]:

            def settled(id=id):
                reply = self.node.api.get("sandboxes", id)
                is_running = reply.status == 200 and reply.json()["state"] == "running"
                return None if is_running and ledger.handle_of(id) == victim else reply

            if (reply := eventually(settled)).status != 200:
                assert "killed by signal 9" in reply.refused(410, "sandbox_lost")
                assert ledger.handle_of(id) == victim
                ledger.delete_sandbox(id)


def is_hibernation(call, reply):
    return call.operation == "hibernate" and reply is not None and reply.status == 200


def check_failure(fault, reply):
    """The caller is told the real cause."""
    if fault == "kill node":
        assert reply is None, reply.body
        return

    assert reply is not None, "the node hung up"
    error = reply.json()["error"]
    if fault == "kill machine":
        assert error["code"] in ("sandbox_lost", "internal"), error
        assert "killed by signal 9" in error["message"]
    else:
        assert error["code"] in ("no_capacity", "internal"), error
        assert "No space left on device" in error["message"] or "disk is full" in error["message"]


def check_state(call, reply, record):
    """A failed save leaves its sandbox running. Only a wake or a cut-off hibernate is in doubt."""
    is_cut_off = call.operation == "hibernate" and reply is None
    is_failed_wake = call.operation == "wake" and (reply is None or reply.status != 200)
    if is_cut_off or is_failed_wake:
        assert record["state"] in ("hibernated", "running"), record
    else:
        assert record["state"] == ("hibernated" if is_hibernation(call, reply) else "running")


@pytest.mark.skipif(
    not IS_ROOT or not Path("/dev/loop-control").exists(),
    reason="a disk to fill needs root and loop devices",
)
@pytest.mark.parametrize("backend", PLANS)
def test_nothing_acknowledged_is_lost_and_nothing_leaks(site, home, backend):
    operations, count = PLANS[backend]
    chance = Random(SEED)
    rounds = plan(operations, scaled(count), chance)

    with faults.small_disk(home / "data"), lone_node(site, home, backend) as node:
        if any(one.get("unenforced") for one in node.api.info()["backends"]):
            pytest.skip("a machine's processes are found by their cgroups, and the node makes none")

        trial = Trial(node)
        for operation in operations:
            trial.calibrate(operation, chance)
        for number, (operation, fault, moment) in enumerate(rounds):
            print(f"round {number}: {fault} at {moment:.2f} of {operation}")
            trial.round(operation, fault, moment, Random(f"{SEED}/{number}"))
        trial.ledger.close()

    for pair in sorted(trial.landed):
        print(*pair, f"landed {trial.landed[pair]}, broke {trial.broke[pair]}", sep=": ")
    assert trial.landed.total() >= len(rounds) // 2
    assert trial.broke.total() >= len(rounds) // 4
