"""The state machine of sandboxes, checkpoints and a volume, and the check of a history against it.

A call takes effect at some moment between its start and its end. So a call can see what another did
if that one started before it ended, and must if that one ended before it started. Each reply is
judged on its own by those two bounds.
"""

from dataclasses import dataclass, field

RUNNING, HIBERNATED, EXPIRED, GONE = "running", "hibernated", "expired", "gone"
ALIVE = {RUNNING, HIBERNATED}

WAKING = ("append", "write_volume", "read_volume", "fork", "checkpoint")
SHORT_LEASE = 0.05
HIBERNATE_WAITS_SECONDS = 2


@dataclass(eq=False)
class Thing:
    """A sandbox or a checkpoint."""

    record: dict
    birth: "Call"
    volume: str | None = None  # "writer" or "reader"
    calls: list = field(default_factory=list)

    def __str__(self):
        return self.record["id"]


@dataclass(eq=False)
class Call:
    operation: str
    subject: Thing | None = None
    places: int = 0  # How many sandboxes it would make,
    volume: str | None = None  # and how they would hold the volume.
    mark: str | None = None
    ttl: float | None = None

    start: float = 0
    end: float = 0
    code: str = ""  # "ok", or that of the error.
    reply: dict | None = None
    marks: list | None = None  # The journal or the volume, as it was read.

    @property
    def ok(self):
        return self.code == "ok"

    def overlaps(self, other):
        return other is not self and self.start < other.end and other.start < self.end

    def __str__(self):
        made = self.ok and self.places and self.reply.get("sandboxes", [self.reply])
        details = [self.subject, self.volume, self.mark, self.ttl, "->", self.code, self.marks]
        details += [record["id"] for record in made or []]
        words = [self.operation, *(str(detail) for detail in details if detail)]
        return f"{self.start:.3f} {self.end:.3f} {' '.join(words)}"


def moves(thing):
    """Each call that may have changed its state: the call, that state, and whether it is sure."""
    yield thing.birth, RUNNING, True
    for call in thing.calls:
        if call.operation in WAKING:
            yield call, RUNNING, call.ok
        elif call.operation == "hibernate" and call.ok:
            yield call, HIBERNATED, True
        elif call.operation.startswith("delete") and call.ok:
            yield call, GONE, True


def states(thing, start, end, ignoring=None):
    """Those that it can have been in between two moments. None stands for not yet made."""
    seen = [move for move in moves(thing) if move[0].start < end and move[0] is not ignoring]
    settled = [(call, state) for call, state, is_sure in seen if is_sure and call.end < start]
    if any(state == GONE for _, state in settled):
        return {GONE}

    latest = max((call.start for call, _ in settled), default=0)
    possible = {state for call, state, _ in seen if call.end >= latest}
    if thing.birth.end >= start:
        possible.add(None)
    if any(call.ttl == SHORT_LEASE and call.ok and call.start < end for call in thing.calls):
        possible.add(EXPIRED)
    return possible


def bounds_of_marks(writes, call):
    """Those that a call must see, and those that it may."""
    must = {write.mark for write in writes if write.ok and write.end < call.start}
    return must, {write.mark for write in writes if write.start < call.end}


def journal_bounds(thing, call):
    """A thing starts with what its source had during the call that made it."""
    if thing is None:
        return set(), set()
    must, may = bounds_of_marks([one for one in thing.calls if one.operation == "append"], call)
    must_inherit, may_inherit = journal_bounds(thing.birth.subject, thing.birth)
    return must | must_inherit, may | may_inherit


def excludes(one, other):
    return bool(one and other) and "writer" in (one, other)


@dataclass
class History:
    max_sandboxes: int
    can_hibernate: bool
    calls: list = field(default_factory=list)
    sandboxes: list = field(default_factory=list)

    def violations(self):
        for call in self.calls:
            checks = (self.check_code, self.check_state, self.check_marks, self.check_holders)
            for check in checks:
                for complaint in check(call):
                    yield f"{call}: {complaint}"

    def check_code(self, call):
        if call.code not in (allowed := self.allowed_codes(call)):
            yield f"only {sorted(allowed)} can be right, and it said {call.reply}"

    def allowed_codes(self, call):
        if call.subject is None:
            return self.codes_when(call, RUNNING)

        possible = states(call.subject, call.start, call.end, ignoring=call)
        if any(
            one.code == "sandbox_expired" and one.end < call.start for one in call.subject.calls
        ):
            possible -= ALIVE
        return {code for state in possible for code in self.codes_when(call, state)}

    def codes_when(self, call, state):
        """The state machine: the replies to a call whose subject is in that state."""
        if state == GONE:
            return {"not_found"}
        if state == EXPIRED:
            return {"ok" if call.operation == "delete" else "sandbox_expired"}
        if call.operation == "hibernate" and not self.can_hibernate:
            return {"unsupported"}

        codes = {"ok"}
        if self.is_always_refused(call):
            codes = {"conflict"}
        elif self.may_find_volume_held(call) or self.may_have_waited_in_vain(call):
            codes.add("conflict")

        wanted = call.places + (state == HIBERNATED and call.operation in WAKING)
        if wanted and self.most_places_taken(call, state) + wanted > self.max_sandboxes:
            codes.add("no_capacity")
        return codes

    def is_always_refused(self, call):
        """A writer cannot be forked, nor a volume's holder be saved with its memory."""
        if call.operation == "checkpoint":
            return self.can_hibernate and call.subject.volume is not None
        return call.operation == "fork" and call.subject.volume == "writer"

    def may_have_waited_in_vain(self, call):
        is_long = call.end - call.start >= HIBERNATE_WAITS_SECONDS
        is_busy = call.subject and any(map(call.overlaps, call.subject.calls))
        return call.operation == "hibernate" and is_long and is_busy

    def failures_beside(self, call):
        """They may have held places or the volume for a while."""
        return [other for other in self.calls if not other.ok and other.overlaps(call)]

    def others(self, call):
        """Each sandbox that the call did not make, with the states that it can have had."""
        return [
            (box, states(box, call.start, call.end))
            for box in self.sandboxes
            if box.birth is not call
        ]

    def may_find_volume_held(self, call):
        holders = [box.volume for box, possible in self.others(call) if possible & ALIVE]
        holders += [other.volume for other in self.failures_beside(call)]
        return call.operation == "create" and any(excludes(call.volume, one) for one in holders)

    def most_places_taken(self, call, state):
        sleeper = call.subject if state == HIBERNATED else None
        running = sum(RUNNING in can for box, can in self.others(call) if box is not sleeper)
        return running + sum(other.places for other in self.failures_beside(call))

    def check_state(self, call):
        if not call.ok:
            return

        if call.operation in ("get", "lease", "hibernate"):
            state = call.reply["state"]
            possible = states(call.subject, call.start, call.end)
            if state not in ({HIBERNATED} if call.operation == "hibernate" else possible & ALIVE):
                yield f"it cannot have been {state}"
            if (call.reply["expires_at"] is None) != (state == HIBERNATED):
                yield f"it is {state}, and expires at {call.reply['expires_at']}"

        if call.operation == "list":
            listed = {record["id"]: record["state"] for record in call.reply["sandboxes"]}
            for box, possible in self.others(call):
                state = listed.get(str(box))
                unlisted = {None, EXPIRED, GONE}
                if not possible & {None: unlisted, "creating": {None}}.get(state, {state}):
                    yield f"it gives {box} as {state}, and not one of {possible}"
            if sum(state != HIBERNATED for state in listed.values()) > self.max_sandboxes:
                yield f"it lists too many: {listed}"

    def check_marks(self, call):
        if call.marks is None:
            return

        if call.operation == "append":
            peers = [one for one in call.subject.calls if one.operation == "append"]
            must, may = journal_bounds(call.subject, call)
        else:
            peers = [one for one in self.calls if one.operation.endswith("_volume")]
            must, may = bounds_of_marks([one for one in peers if one.mark], call)

        found = set(call.marks)
        if lost := (must | {call.mark}) - {None} - found:
            yield f"it lacks {sorted(lost)}"
        if found - may or len(found) < len(call.marks):
            yield f"it has a mark twice, or these from elsewhere: {sorted(found - may)}"
        for peer in peers:
            if peer.marks and peer.end < call.start and call.marks[: len(peer.marks)] != peer.marks:
                yield f"it does not go on from {peer}"

    def check_holders(self, call):
        """Limits are judged at the end of each call, by the sandboxes that surely counted then."""
        now = [(box, states(box, call.end + 1e-9, call.end + 1e-9)) for box in self.sandboxes]
        if sum(possible == {RUNNING} for _, possible in now) > self.max_sandboxes:
            yield "too many sandboxes ran after it"

        holders = [box.volume for box, can in now if box.volume and can and can <= ALIVE]
        if "writer" in holders and len(holders) > 1:
            yield f"the volume's holders after it were {holders}"
