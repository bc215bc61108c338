"""A secret reaches its origin, and is found nowhere that a sandbox or a caller can look.

All searching is done on the host, since a search in the guest would put the secret there. The
origin sends a decoy beside each echo, and finding that shows that a search can succeed.
"""

import errno
import os
import re
import secrets
from pathlib import Path

import pytest
from harness.egress import audit_lines, audit_text
from harness.host import read_proc
from harness.internet import API, BASIC, DENIED, GIT, PASSWORD, TOKEN, USUAL_EGRESS
from harness.machines import machine_folder
from harness.probes import MIB, jailed_processes
from harness.processes import start
from harness.waiting import eventually

DECOY = f"decoy-{secrets.token_hex(16)}"
SOUGHT = [TOKEN, PASSWORD, BASIC, DECOY]
OVERLAP = max(map(len, SOUGHT))

# It stays alive, with what it received in its memory, on its disk and in a child's environment.
WORKLOAD = """
import os, subprocess, sys, urllib.request
answers = [urllib.request.urlopen(url) for url in sys.argv[1:]]
text = "".join(str(answer.headers) + answer.read().decode() for answer in answers)
with open("answers", "w") as file:
    file.write(text)
os.sync()
child = subprocess.Popen(["sleep", "3000"], env=os.environ | {"ANSWERS": text})
print("holding", flush=True)
child.wait()
"""


def found_in(*pieces):
    return {text for text in SOUGHT for piece in pieces if text.encode() in piece}


def found_between(descriptor, start, end):
    found = set()
    for offset in range(start, end, MIB):
        found |= found_in(os.pread(descriptor, min(MIB + OVERLAP, end - offset), offset))
    return found


def found_in_memory(pid):
    """Mappings of which no page was ever touched are passed over."""
    mappings = re.findall(
        r"^(\w+)-(\w+) r.*?^Rss: +(\d+).*?^Swap: +(\d+)", read_proc(pid, "smaps"), re.M | re.S
    )
    found = set()
    with Path(f"/proc/{pid}/mem").open("rb") as memory:
        for low, high, resident, swapped in mappings:
            if int(resident) + int(swapped):
                found |= found_between(memory.fileno(), int(low, 16), int(high, 16))
    return found


def found_in_file(path):
    """A disk is mostly holes."""
    found, end = set(), 0
    with path.open("rb") as file:
        while True:
            try:
                start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            except OSError as error:
                assert error.errno == errno.ENXIO
                return found
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            found |= found_between(file.fileno(), start, end)


def found_under(folder):
    files = (path for path in folder.rglob("*") if not path.is_symlink() and path.is_file())
    return set().union(*map(found_in_file, files))


def echo_credentials(exchange):
    seen = f"{exchange.headers['Authorization']} {DECOY}"
    exchange.answer(200, seen.encode() * 10, ("X-Seen", seen))


@pytest.fixture
def box(node):
    with node.api.create(egress=USUAL_EGRESS) as sandbox:
        yield sandbox


def test_a_secret_is_not_in_the_guests_environment_disk_or_memory(node, box, internet):
    internet.secure.routes["/"] = echo_credentials
    urls = [internet.secure.url(host) for host in (API, GIT)]
    assert start(box, ["python3", "-c", WORKLOAD, *urls]).first_line() == "holding"
    sent = [request.headers["Authorization"] for request in internet.secure.requests]
    assert sent == [f"Bearer {TOKEN}", f"Basic {BASIC}"]

    environments, *_ = box.stream("cat /proc/[0-9]*/environ")
    assert b"API_KEY=" in environments
    assert found_in(environments) == {DECOY}

    files, *_ = box.stream("tar c /etc /run /tmp /root /work /dev/shm")
    assert found_in(files) == found_under(machine_folder(node, box)) == {DECOY}

    assert set().union(*map(found_in_memory, jailed_processes(node.process))) == {DECOY}


def test_a_secret_is_not_in_errors_replies_logs_or_records(node, box, internet):
    def answer_with_nonsense(exchange):
        exchange.wfile.write(f"{exchange.headers['Authorization']}\r\n\r\n".encode())

    def answer_in_a_strange_coding(exchange):
        exchange.answer(200, b"text", ("Content-Encoding", exchange.headers["Authorization"]))

    secure = internet.secure
    secure.routes |= {"/nonsense": answer_with_nonsense, "/coding": answer_in_a_strange_coding}
    urls = [secure.url(host, path) for host in (API, GIT) for path in ("/nonsense", "/coding")]
    urls += [internet.untrusted.url(API), internet.plain.url(API), internet.plain.url(DENIED)]
    result = box.try_exec(["curl", "-sv", "--write-out", "status %{http_code}\n", *urls])
    assert re.findall(r"status (\d+)", result.ok()["stdout"]) == ["502"] * 5 + ["403"] * 2
    assert TOKEN in str(secure.requests[0].headers)

    def has_audited_all():
        own = [line for line in audit_lines(node) if line["sandbox"] == box.id]
        return sum("method" in line for line in own) == len(urls)

    eventually(has_audited_all)
    routes = [box.path, box.route("egress"), "/v1/sandboxes", "/v1/info", "/metrics"]
    replies = [node.api.request("GET", route).body for route in routes]
    assert not found_in(result.body, *replies, node.log().encode(), audit_text(node).encode())
    assert not set().union(*map(found_in_file, node.data_dir.glob("state.db*")))
