"""The bytes that go into and come out of a command."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.duplex import LiveCommand
from harness.probes import MIB, MemoryWatch, ending
from harness.waiting import eventually

EUROS = "€" * 100_000
PRINT_EUROS = ["perl", "-e", r'print "\xe2\x82\xac" x 100000, "\xe2\x82"']


def test_stdin_is_given_whole_and_then_ends(box):
    assert box.output(["cat"], stdin=EUROS) == EUROS
    assert box.output(["cat"], stdin="") == ""
    assert box.output(["cat"]) == ""


def test_a_command_may_leave_its_stdin_unread(box):
    assert box.output("echo done", stdin=EUROS) == "done\n"


def test_line_breaks_come_back_byte_for_byte(box):
    line = r"printf 'a\n\n\nb\r\nc'"
    assert box.output(line) == "a\n\n\nb\r\nc"
    assert box.stream(line)[0] == b"a\n\n\nb\r\nc"


def test_text_is_never_broken_at_the_edge_of_a_chunk(box):
    assert box.output(PRINT_EUROS) == EUROS + "\N{REPLACEMENT CHARACTER}"


def test_a_stream_keeps_half_a_character(box):
    assert box.stream(PRINT_EUROS)[0] == EUROS.encode() + b"\xe2\x82"


def test_a_stream_carries_every_byte_value_both_ways(box):
    data = bytes(range(256))
    assert box.stream("tee /dev/stderr", stdin=data)[:2] == (data, data)


@pytest.mark.core
def test_a_command_answers_while_its_stdin_is_still_open(box):
    with LiveCommand(box, ["cat"]) as cat:
        for word in (b"one", b"two", b"three"):
            cat.send(word)
            assert cat.read(len(word)) == word
        cat.end_body()
        assert ending(cat.result()) == ("exited", 0)


def test_more_than_any_buffer_holds_flows_both_ways_at_once(box):
    data = random.randbytes(24 * MIB)
    with ThreadPoolExecutor() as threads, LiveCommand(box, ["cat"]) as cat:
        sending = threads.submit(cat.send, data)
        for start in range(0, len(data), MIB):
            same = cat.read(MIB) == data[start : start + MIB]
            assert same, f"the MiB at {start} differs"
        sending.result()


def print_bytes(size, stream):
    return ["perl", "-e", f'print {stream.upper()} "<", "x" x {size - 2}, ">"']


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_one_mib_of_output_is_kept_whole(box, stream):
    result = box.exec(print_bytes(MIB, stream))
    assert (len(result[stream]), result[stream].count("x")) == (MIB, MIB - 2)
    assert not result["truncated"]


@pytest.mark.parametrize(("stream", "size"), [("stdout", MIB + 1), ("stderr", 5 * MIB)])
def test_more_output_keeps_its_head_and_tail(box, stream, size):
    result = box.exec(print_bytes(size, stream))
    head, note, tail = result[stream].split("\n")

    assert result["truncated"]
    assert (head.rstrip("x"), tail.lstrip("x")) == ("<", ">")
    assert f" {size - len(head) - len(tail)} bytes" in note
    assert MIB - 100 < len(result[stream]) <= MIB


def test_a_cut_falls_between_characters(box):
    text = box.output(["perl", "-e", r'print "\xe2\x82\xac" x 400000'])
    head, _, tail = text.split("\n")
    assert set(head + tail) == {"€"}


def test_a_client_that_stops_reading_holds_up_only_its_own_command(node, box):
    def written():
        return int(box.output("grep wchar /proc/$(pgrep -x yes)/io").split()[1])

    def has_stalled():
        return len({written() for _ in range(5)}) == 1

    memory = MemoryWatch(node)
    with LiveCommand(box, ["yes"]) as yes:
        assert yes.read(4) == b"y\ny\n"
        eventually(has_stalled)
        held = written()

        assert held < 64 * MIB
        assert memory.growth() < 16 * MIB
        box.put("/work/meanwhile", b"still served").ok()
        assert box.get("/work/meanwhile").body == b"still served"
        assert yes.read(held).count(b"y\n") == held // 2
