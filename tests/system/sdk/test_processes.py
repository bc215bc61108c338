"""Background processes, shell sessions and terminals."""

from harness.processes import Process, start
from harness.waiting import eventually
from sdk.results import column, holds, normal


def test_a_process_is_started_fed_followed_and_removed(sdk, both, box):
    command = 'cat; echo "$WHO in $PWD" >&2; exit 3'
    started = sdk.call("startProcess", box, command=command, cwd="/tmp", env={"WHO": "me"})
    it = {"process_id": started["id"]}
    assert holds(started, kind="process", state="running")
    assert both.call("getProcess", box, **it) == started
    assert both.call("listProcesses", box) == [started]

    # With an offset, the repeat writes nothing.
    for _ in range(2):
        assert sdk.call("writeInput", box, **it, data=b"a\xff\0", offset=0) == {"next_offset": 3}
    assert sdk.call("writeInput", box, **it, data=b"z", close=True) == {"next_offset": 4}

    followed = sdk.succeed("attachProcess", box, **it)
    assert (followed.data, followed.error_data) == (b"a\xff\0z", b"me in /tmp\n")
    assert holds(followed.result, outcome="exited", exit_code=3)
    assert sdk.read("attachProcess", box, **it, offset=3) == b"z"

    assert both.call("readLog", box, **it)["stdout"] == "a\ufffd\0z"
    assert holds(both.call("readLog", box, **it, offset=3), stdout="z", next_offset=15)
    assert both.fail("writeInput", box, **it, data=b"late")["code"] == "conflict"

    assert sdk.call("removeProcess", box, **it) is None
    assert sdk.fail("attachProcess", box, **it) == both.fail("getProcess", box, **it)


def test_an_empty_stdin_is_not_an_open_one(sdk, box):
    started = sdk.call("startProcess", box, argv=["wc", "-c"], stdin="")
    assert sdk.read("attachProcess", box, process_id=started["id"]) == b"0\n"


def test_a_process_is_signalled(sdk, box):
    polite, killed = (start(box, ["sleep", "3000"]) for _ in range(2))

    sdk.call("signalProcess", box, process_id=polite.id)
    ended = sdk.call("attachProcess", box, process_id=polite.id)
    assert holds(ended, outcome="signaled", exit_code=143)

    ended = sdk.call("signalProcess", box, process_id=killed.id, signal="KILL")
    assert holds(ended, state="ended", outcome="signaled", exit_code=137)
    assert ended == normal(killed.get())


def test_leaving_a_process_ends_it_only_if_asked(sdk, box):
    process = start(box, "echo up; exec sleep 3000")
    process.first_line()
    it = {"process_id": process.id}

    assert sdk.read("attachProcess", box, **it, follow=False) == b"up\n"
    assert sdk.fail("attachProcess", box, **it, cancel_after=0.05)["code"] == "cancelled"
    assert process.get()["state"] == "running"

    sdk.read("attachProcess", box, **it, follow=False, hang_up_on_close=True)
    process.until_forgotten()


def test_a_session_keeps_its_state(sdk, both, box):
    opened = sdk.call("openSession", box, cwd="/tmp", env={"WHO": "me"})
    it = {"process_id": opened["id"]}
    assert both.call("listProcesses", box, kind="session") == [opened]
    assert both.call("listProcesses", box, kind="terminal") is None

    sdk.call("execInSession", box, **it, command='kept="$WHO in $PWD"')
    result = both.call("execInSession", box, **it, command='echo "$kept"; echo oh >&2; false')
    assert holds(result, stdout="me in /tmp\n", stderr="oh\n", exit_code=1, session_ended=False)

    result = sdk.call("execInSession", box, **it, command="sleep 3000", timeout_seconds=0.05)
    assert holds(result, outcome="timed_out", exit_code=124)
    assert holds(sdk.call("execInSession", box, **it, command="exit 4"), session_ended=True)

    assert sdk.call("removeSession", box, **it) is None
    assert column(both.call("listProcesses", box), "id") == []


def test_a_terminal_is_typed_into_resized_and_joined_again(sdk, both, box):
    script = 'while read -r line; do echo "<$line $WHO $PWD $(stty size)>"; done'
    spec = {"cwd": "/tmp", "env": {"WHO": "me"}, "rows": 30, "columns": 100}
    opened = sdk.call("openTerminal", box, argv=["sh", "-c", script], **spec)
    it = {"process_id": opened["id"]}
    assert both.call("listProcesses", box, kind="terminal") == [opened]

    screen = sdk.read("joinTerminal", box, **it, data="é\n".encode(), until=">")
    assert "<é me /tmp 30 100>" in screen.decode()

    assert sdk.call("resizeTerminal", box, **it, rows=50, columns=132) is None
    screen = sdk.read("joinTerminal", box, **it, data=b"again\n\x04", until="never shown")
    assert screen.endswith(b"<again me /tmp 50 132>\r\n")
    eventually(lambda: Process(box, opened).get()["state"] == "ended")
