"""The calls of the model test, which any thread can make. Each is entered in a history."""

import itertools
import time

from harness.api import Sandbox
from snapshots import journal
from snapshots.history import SHORT_LEASE, Call, Thing

VOLUME = "shared"


class Caller:
    """Others can pick a sandbox or a checkpoint from when it is ready until well after its end."""

    def __init__(self, holdings, history):
        self.holdings = holdings
        self.api = holdings.node.api
        self.history = history
        self.sandboxes = []
        self.checkpoints = []
        self.numbers = itertools.count()
        self.began = time.monotonic()

    def box(self, thing):
        return Sandbox(self.api, thing.record)

    def make(self, call, send):
        call.start = time.monotonic() - self.began
        reply = send()
        call.end = time.monotonic() - self.began

        call.reply = reply.json() if reply.body else None
        call.code = "ok" if reply.status < 300 else call.reply["error"]["code"]
        self.history.calls.append(call)
        if call.subject:
            call.subject.calls.append(call)
        self.holdings.jails()
        return call

    def request(self, call, *request):
        return self.make(call, lambda: self.api.request(*request))

    def bear(self, call, path, spec):
        if self.request(call, "POST", path, spec).ok:
            records = call.reply.get("sandboxes", [call.reply])
            assert len(records) == call.places, call.reply
            for record in records:
                child = Thing(record, call, call.volume)
                self.history.sandboxes.append(child)
                journal.take_over(self.box(child))
                self.sandboxes.append(child)
        return call

    def create(self, volume=None):
        spec = {"template": journal.TEMPLATE}
        if volume:
            spec["volumes"] = [{"name": VOLUME, "path": "/vol", "read_only": volume == "reader"}]
        return self.bear(Call("create", places=1, volume=volume), "/v1/sandboxes", spec)

    def branch(self, checkpoint):
        call = Call("branch", checkpoint, places=1)
        return self.bear(call, "/v1/sandboxes", {"checkpoint": str(checkpoint)})

    def fork(self, parent, count):
        call = Call("fork", parent, places=count, volume=parent.volume)
        return self.bear(call, self.box(parent).route("fork"), {"count": count})

    def checkpoint(self, thing):
        """A VM with a volume would give its disk unless asked, and a branch would have to boot."""
        spec = {"contents": "memory" if self.history.can_hibernate else "disk"}
        call = Call("checkpoint", thing)
        if self.request(call, "POST", self.box(thing).route("checkpoints"), spec).ok:
            self.checkpoints.append(Thing(call.reply, call))
        return call

    def append(self, thing):
        call = Call("append", thing, mark=f"m{next(self.numbers)}")
        if self.make(call, lambda: journal.try_append(self.box(thing), call.mark)).ok:
            call.marks = journal.marks_of(call.reply)
        return call

    def use_volume(self, thing):
        """A writer does not sync, since the end of its sandbox must."""
        line = "[ ! -e /vol/marks ] || while read -r mark; do echo $mark; done </vol/marks"
        call = Call("read_volume", thing)
        if thing.volume == "writer":
            call = Call("write_volume", thing, mark=f"v{next(self.numbers)}")
            line = f"echo {call.mark} >>/vol/marks; {line}"

        if self.make(call, lambda: self.box(thing).try_exec(["sh", "-ec", line])).ok:
            assert (call.reply["outcome"], call.reply["exit_code"]) == ("exited", 0), call.reply
            call.marks = call.reply["stdout"].split()
        return call

    def hibernate(self, thing):
        return self.request(Call("hibernate", thing), "POST", self.box(thing).route("hibernate"))

    def lease(self, thing, ttl=3600):
        call = Call("lease", thing, ttl=ttl)
        return self.request(call, "POST", self.box(thing).route("lease"), {"ttl_seconds": ttl})

    def let_expire(self, thing):
        return self.lease(thing, SHORT_LEASE)

    def get(self, thing):
        return self.request(Call("get", thing), "GET", self.box(thing).path)

    def list(self):
        return self.request(Call("list"), "GET", "/v1/sandboxes")

    def delete(self, thing):
        return self.request(Call("delete", thing), "DELETE", self.box(thing).path)

    def delete_checkpoint(self, thing):
        return self.request(Call("delete_checkpoint", thing), "DELETE", f"/v1/checkpoints/{thing}")
