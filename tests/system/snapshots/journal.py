"""The host's side of scribe.py. Marks are unique, so a journal tells a sandbox's whole past."""

import json
from pathlib import Path

TEMPLATE = "scribe"
PORT = 7000

# Only builtins, because each program is slow to start in an emulated VM.
APPEND = 'exec 3<>"/dev/tcp/127.0.0.1/$0" && echo "$1" >&3 && read -r reply <&3 && echo "$reply"'


def make_template(api):
    """Its sandboxes have an empty journal. Returns its record."""
    with api.create() as box:
        box.put("scribe.py", Path(__file__).with_name("scribe.py").read_bytes()).ok()
        start_scribe(box)
        return box.promote(TEMPLATE)


def start_scribe(box):
    """Returns once it listens."""
    box.output(f"python3 -IS scribe.py {PORT} >scribe.log 2>&1 && sync -f .")


def take_over(box):
    """Readies a sandbox that came from a snapshot. That of a `namespace` has no processes."""
    if box.record["backend"] == "namespace":
        start_scribe(box)


def try_append(box, mark):
    return box.try_exec(["bash", "-c", APPEND, str(PORT), mark])


def marks_of(result):
    """The journal in the result of an append, on which memory and disk must agree."""
    assert (result["outcome"], result["exit_code"]) == ("exited", 0), result
    in_memory, on_disk = json.loads(result["stdout"])
    assert in_memory == on_disk, f"the memory has {in_memory}, and the disk {on_disk}"
    return in_memory
