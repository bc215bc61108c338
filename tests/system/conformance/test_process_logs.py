"""The output of a background process: replayed from its log, or followed."""

from harness.probes import MIB, MemoryWatch, ending
from harness.processes import start
from harness.shared_box import *  # noqa: F403
from harness.waiting import eventually

EUROS = "€" * 100_000


def numbers(last):
    return b"".join(b"%d\n" % number for number in range(1, last + 1))


def test_line_breaks_come_back_byte_for_byte(box):
    process = start(box, r"printf 'a\n\n\nb\r\nc'")
    with process.attach() as output:
        output.finish()
    assert output.stdout == b"a\n\n\nb\r\nc"
    assert process.log()["stdout"] == "a\n\n\nb\r\nc"


def test_an_attachment_has_exact_bytes_and_the_log_has_unbroken_text(box):
    process = start(box, ["perl", "-e", r'print "\xe2\x82\xac" x 100000, "\xe2\x82"'])
    with process.attach() as output:
        output.finish()
    assert output.stdout == EUROS.encode() + b"\xe2\x82"
    assert process.log()["stdout"] == EUROS + "\N{REPLACEMENT CHARACTER}"


def test_half_a_character_waits_for_the_next_read_of_the_log(box):
    process = start(box, ["cat"])
    with process.attach() as output:
        process.write(b"a\xe2\x82").ok()
        output.read(3)
        first = process.log()

        process.write(b"\xacb").ok()
        output.read(2)
    assert (first["stdout"], process.log(offset=first["next_offset"])["stdout"]) == ("a", "€b")


def test_one_offset_runs_through_both_streams(box):
    process = start(box, "echo one; read; echo two >&2; read; echo three")
    offset = 0
    for wanted in [("one\n", ""), ("", "two\n"), ("three\n", "")]:
        if offset:
            process.write(b"\n").ok()
        with process.attach(offset=offset) as output:
            output.next_event()
        log = process.log(offset=offset)
        assert (log["stdout"], log["stderr"], log["dropped"]) == (*wanted, 0)
        offset = log["next_offset"]

    assert offset == len("one\ntwo\nthree\n")
    assert process.log(offset=offset)["stdout"] == ""


def test_the_log_keeps_the_latest_mib_and_says_how_much_it_dropped(box):
    written = numbers(400_000)
    process = start(box, ["seq", "400000"])
    eventually(lambda: process.get()["state"] == "ended")

    log = process.log()
    assert MIB * 3 / 4 < len(log["stdout"]) < MIB * 5 / 4
    assert log["next_offset"] == len(written)
    same = log["stdout"].encode() == written[log["dropped"] :]
    assert same

    with process.attach(offset=10) as late:
        assert late.opening == {"next_offset": log["dropped"], "dropped": log["dropped"] - 10}


def test_attaching_again_after_each_dropped_connection_gives_no_gap_and_no_repeat(box):
    process = start(box, "for i in 0 1 2 3 4; do read; seq ${i}0001 $((i + 1))0000; done")
    received, offset = b"", 0
    for _ in range(5):
        with process.attach(offset=offset) as output:
            assert output.opening == {"next_offset": offset, "dropped": 0}
            process.write(b"\n").ok()
            output.next_event()
        received, offset = received + output.stdout, output.next_offset

    with process.attach(offset=offset) as output:
        assert ending(output.finish()) == ("exited", 0)
    same = received + output.stdout == numbers(50_000)
    assert same


def test_every_reader_gets_all_of_the_output(box):
    process = start(box, ["cat"])
    with process.attach() as one, process.attach() as other:
        process.write(bytes(range(256)), close=True).ok()
        assert one.finish() == other.finish()
    assert one.stdout == other.stdout == bytes(range(256))


def test_a_reader_that_lags_holds_up_only_its_own_process_and_misses_nothing(node, box):
    def written():
        return int(box.output(["grep", "wchar", f"/proc/{process.record['pid']}/io"]).split()[1])

    memory = MemoryWatch(node)
    process = start(box, "read; exec yes")
    with process.attach() as output:
        process.write(b"\n").ok()
        assert output.read(2) == b"y\n"
        eventually(lambda: len({written() for _ in range(5)}) == 1)
        held = written()

        assert held < 64 * MIB
        assert memory.growth() < 16 * MIB
        process.signal("KILL").ok()
        output.finish()

    assert output.next_offset == 2 + len(output.stdout) > MIB
    assert output.stdout.count(b"y\n") == len(output.stdout) // 2


def test_endless_output_that_nobody_reads_takes_bounded_memory(box):
    process = start(box, "head -c 64M /dev/zero; touch /tmp/poured; read")
    eventually(lambda: box.get("/tmp/poured").status == 200)

    parent = box.output(["ps", "-o", "ppid=", str(process.record["pid"])]).strip()
    peak = box.output(f"grep -Em1 'VmHWM|VmRSS' /proc/{parent}/status")  # gVisor has only the last.
    assert int(peak.split()[1]) * 1024 < 16 * MIB
    with process.attach() as output:
        assert output.opening["dropped"] > 62 * MIB
