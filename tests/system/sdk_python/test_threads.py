"""The sync half: threads, interrupts and streams."""

import io
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import cloche
import pytest
from cloche import Sandbox
from harness.processes import PROMPTLY
from harness.waiting import eventually
from sdk_python.support import SLEEPER, live_ids, until_sleepers


def test_threads_share_a_client_and_none_waits_for_another(box):
    count = 24
    meeting = f"touch $N; until [ $(ls | wc -l) = {count} ]; do sleep 0.1; done; printf $N"

    def meet(number):
        return box.exec(meeting, env={"N": str(number)}, timeout_seconds=PROMPTLY).stdout

    with ThreadPoolExecutor(count) as threads:
        assert list(threads.map(meet, range(count))) == [str(n) for n in range(count)]


@pytest.mark.parametrize("stdin", [None, b"input"])
def test_closing_a_stream_wakes_its_reader_and_kills_the_command(box, stdin):
    with ThreadPoolExecutor() as threads, box.exec_stream(SLEEPER, stdin=stdin) as run:
        reader = threads.submit(run.wait)
        until_sleepers(box.id, 1)
        run.close()
        assert isinstance(reader.exception(PROMPTLY), cloche.CallCancelledError)
    until_sleepers(box.id, 0)


def test_closing_a_client_ends_no_call(box):
    with ThreadPoolExecutor() as threads:
        call = threads.submit(box.exec, SLEEPER)
        until_sleepers(box.id, 1)
        box.client.close()
        box.exec("kill $(grep -l '^sleep' /proc/[0-9]*/comm | cut -d/ -f3)")
        assert call.result(PROMPTLY).outcome == "signaled"


def test_an_interrupt_still_deletes_the_sandbox(node):
    def interrupt(sandbox_id):
        until_sleepers(sandbox_id, 1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)

    # The suite's own handler makes that signal a KeyboardInterrupt.
    with pytest.raises(KeyboardInterrupt), Sandbox.create() as box:
        threading.Thread(target=interrupt, args=[box.id]).start()
        box.exec(SLEEPER)
    assert live_ids(node) == []


def test_input_may_wait_for_output(box):
    answered = threading.Event()

    def lines():
        yield b"first\n"
        assert answered.wait(PROMPTLY)
        yield b""
        yield b"second\n"

    with box.exec_stream("cat", stdin=lines()) as run:
        assert next(iter(run)).stdout == b"first\n"
        answered.set()
        assert [output.stdout for output in run] == [b"second\n"]


def test_a_pipe_is_sent_as_it_fills_and_its_thread_ends_with_it(box):
    threads = threading.active_count()
    source, sink = os.pipe()
    with os.fdopen(source, "rb") as stdin, os.fdopen(sink, "wb", buffering=0) as writer:
        writer.write(b"early\n")
        with box.exec_stream(["head", "-1"], stdin=stdin) as run:
            assert [output.stdout for output in run] == [b"early\n"]
    eventually(lambda: threading.active_count() <= threads)


def broken_source():
    yield b"half"
    raise ZeroDivisionError


def test_a_broken_input_is_raised_and_never_taken_for_a_whole_one(box):
    with pytest.raises(ZeroDivisionError):
        box.exec_stream("cat >/dev/null; touch whole", stdin=broken_source()).wait()
    with pytest.raises(ZeroDivisionError):
        box.files.write("whole", broken_source())

    eventually(lambda: box.usage().processes == 0)
    eventually(lambda: box.files.list() == [])


def test_a_timeout_covers_a_stream_that_keeps_talking(box):
    run = box.with_options(timeout=0.5).exec_stream("while sleep 0.05; do echo; done")
    with pytest.raises(cloche.CallTimeoutError):
        run.wait()
    assert box.exec("true").exit_code == 0


def test_a_large_upload_that_is_refused_early_gets_the_refusal(box):
    box.files.make_folder("folder")
    with pytest.raises(cloche.InvalidArgumentError, match="is a folder"):
        box.files.write("folder", io.BytesIO(bytes(64 << 20)))
