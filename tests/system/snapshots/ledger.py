"""What a node has acknowledged to the fault test, and the proof that it still has all of it."""

import itertools
from dataclasses import dataclass

from harness.api import Sandbox
from harness.machines import listed_ids, machine_folder
from snapshots import journal


@dataclass
class Entry:
    record: dict
    marks: list | None  # None if it came straight from the image, and so has no journal.
    is_new: bool = True


class Ledger:
    def __init__(self, holdings):
        self.holdings = holdings
        self.node = holdings.node
        self.template = journal.make_template(self.node.api)
        self.sandboxes = {}
        self.checkpoints = {}
        self.marks = (f"m{number}" for number in itertools.count())

    def box(self, id):
        """Each restart gives the node another port."""
        return Sandbox(self.node.api, self.sandboxes[id].record)

    def handle_of(self, id):
        return machine_folder(self.node, self.box(id)).name

    def add_sandbox(self, record, marks):
        self.sandboxes[record["id"]] = Entry(record, None if marks is None else list(marks))
        return record["id"]

    def add_checkpoint(self, record, marks):
        self.checkpoints[record["id"]] = Entry(record, list(marks))

    def delete_sandbox(self, id):
        self.box(id).remove()
        del self.sandboxes[id]

    def delete_checkpoint(self, id):
        self.node.api.delete("checkpoints", id).ok(204)
        del self.checkpoints[id]

    def listed(self, kind):
        """The node's own records of `sandboxes` or `checkpoints`, by id."""
        return {record["id"]: record for record in self.node.api.all(kind)}

    def prove_sandbox(self, id):
        """It has every mark, and takes one more, which no later fault may undo."""
        entry, box = self.sandboxes[id], self.box(id)
        if entry.marks is None:
            assert box.output(["cat", "/etc/hostname"]).strip() == id
            return

        if entry.is_new:
            journal.take_over(box)
            entry.is_new = False
        entry.marks.append(next(self.marks))
        found = journal.marks_of(journal.try_append(box, entry.marks[-1]).ok())
        assert found == entry.marks, f"sandbox {id} has {found}, and should have {entry.marks}"

    def branch(self, marks, **source):
        id = self.add_sandbox(self.node.api.create(**source).record, marks)
        self.holdings.jails()
        self.prove_sandbox(id)
        return id

    def prove_all(self):
        """Wakes all that hibernate. The node then holds just what the ledger accounts for."""
        for id in self.sandboxes:
            self.prove_sandbox(id)
        for id, entry in self.checkpoints.items():
            self.delete_sandbox(self.branch(entry.marks, checkpoint=id))

        for kind, known in ("sandboxes", self.sandboxes), ("checkpoints", self.checkpoints):
            listed = self.listed(kind)
            assert listed.keys() == known.keys(), f"it lists {listed}, and not {list(known)}"
        self.holdings.expect_jails(set(map(self.handle_of, self.sandboxes)))
        self.holdings.expect_snapshots({self.template["id"], *self.checkpoints})

    def trim(self, chance, most=2):
        """Keeps the proof short. A checkpoint stays for one more fault."""
        for id, entry in list(self.checkpoints.items()):
            if not entry.is_new:
                self.delete_checkpoint(id)
            entry.is_new = False

        with_journal = [id for id, entry in self.sandboxes.items() if entry.marks is not None]
        kept = chance.sample(with_journal, min(most, len(with_journal)))
        for id in [id for id in self.sandboxes if id not in kept]:
            self.delete_sandbox(id)
        if not kept:
            self.branch([], template=journal.TEMPLATE)

    def close(self):
        self.branch([], template=journal.TEMPLATE)
        for id in list(self.sandboxes):
            self.delete_sandbox(id)
        for id in list(self.checkpoints):
            self.delete_checkpoint(id)
        self.node.api.delete("templates", journal.TEMPLATE).ok(204)

        assert listed_ids(self.node.api) == []
        self.holdings.expect_nothing()
