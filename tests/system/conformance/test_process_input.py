"""Writing to the stdin of a background process."""

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

from harness.duplex import OpenRequest
from harness.probes import MIB, ending
from harness.processes import start
from harness.shared_box import *  # noqa: F403


def all_output(process):
    process.wait()
    return process.log()["stdout"]


def test_stdin_stays_open_between_writes_until_it_is_closed(box):
    cat = start(box, ["cat"])
    assert cat.write(b"one ").ok() == {"next_offset": 4}
    assert cat.write(b"two").ok() == {"next_offset": 7}
    assert cat.get()["state"] == "running"

    assert cat.write(b"", close=True).ok() == {"next_offset": 7}
    assert all_output(cat) == "one two"


def test_a_retry_with_an_offset_writes_only_what_is_new(box):
    cat = start(box, ["cat"])
    writes = [(0, b"abc"), (0, b"abc"), (1, b"bcde"), (0, b"a"), (5, b"f")]
    reached = [cat.write(data, offset=offset).ok()["next_offset"] for offset, data in writes]
    assert reached == [3, 3, 5, 5, 6]

    cat.write(b"f", offset=5, close=True).ok()
    assert all_output(cat) == "abcdef"


def test_a_retry_of_the_last_write_succeeds_after_the_process_has_ended(box):
    cat = start(box, ["cat"])
    cat.write(b"all", offset=0, close=True).ok()
    cat.wait()
    assert cat.write(b"all", offset=0, close=True).ok() == {"next_offset": 3}


def test_an_offset_that_would_leave_a_gap_is_refused(box):
    cat = start(box, ["cat"])
    cat.write(b"abc").ok()
    assert "3 bytes" in cat.write(b"e", offset=4).refused(409, "conflict")

    cat.write(b"d", offset=3, close=True).ok()
    assert all_output(cat) == "abcd"


def test_a_write_that_breaks_leaves_stdin_open_and_can_be_repeated(box):
    cat = start(box, ["cat"])
    route = f"{cat.path}/stdin?offset=0&close=true"
    with cat.attach() as output, OpenRequest(box.api, "POST", route) as broken:
        broken.send(b"first half, ")
        assert output.read(12) == b"first half, "

    cat.write(b"first half, second half", offset=0, close=True).ok()
    assert all_output(cat) == "first half, second half"


def test_more_than_any_buffer_holds_arrives_whole(box):
    data = random.randbytes(3 * MIB)
    process = start(box, ["md5sum"])
    assert process.write(data, close=True).ok() == {"next_offset": len(data)}
    assert all_output(process).split()[0] == hashlib.md5(data).hexdigest()


def test_a_write_that_is_not_read_holds_nothing_else_up_and_fails_with_the_process(box):
    process = start(box, "read -n 1; echo full; exec sleep 3000")
    with ThreadPoolExecutor() as threads:
        writing = threads.submit(process.write, b"x" * (MIB // 4))
        assert process.first_line() == "full"

        assert ending(process.signal("KILL").ok()) == ("signaled", 137)
        assert process.id in writing.result().refused(409, "conflict")


def test_a_write_to_a_closed_stdin_is_refused(box):
    closed = start(box, ["sleep", "3000"])
    closed.write(b"", close=True).ok()
    given = start(box, ["sleep", "3000"], stdin="its own")
    for process in (closed, given):
        assert "closed" in process.write(b"more").refused(409, "conflict")
