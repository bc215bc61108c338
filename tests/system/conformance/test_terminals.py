"""Terminals, as a WebSocket client sees them. Typed lines hold sums, to tell output from echo."""

import json

import pytest
from harness.probes import ending
from harness.processes import until_sleepers
from harness.shared_box import *  # noqa: F403
from harness.terminals import open_terminal
from harness.upgrades import receive
from harness.waiting import eventually
from websockets.exceptions import ConnectionClosedOK

CTRL_C, CTRL_D, CTRL_Z, ESCAPE, BACKSPACE = "\x03", "\x04", "\x1a", "\x1b", "\x7f"

REPORT_SIZES = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
while True:
    print(*reversed(os.get_terminal_size()))
    signal.sigwait([signal.SIGWINCH])
"""


def test_a_shell_on_a_real_terminal_answers_and_its_end_closes_the_socket(box):
    with open_terminal(box).join() as screen:
        assert screen.opening == {"next_offset": 0, "dropped": 0}
        screen.type("echo $((6 * 7)) $TERM $(tty)\r")
        assert "job control" not in screen.expect("42 xterm-256color /dev/pts/")

        screen.type("exit 3\r")
        assert ending(screen.next_event()["process"]) == ("exited", 3)
        with pytest.raises(ConnectionClosedOK):
            receive(screen.connection)


def test_a_program_can_open_its_terminal_as_dev_tty(box):
    terminal = open_terminal(box, command="echo mine >/dev/tty")
    assert ending(terminal.wait()) == ("exited", 0)
    with terminal.join() as screen:
        screen.expect("mine\r\n")


def test_a_terminal_starts_as_asked_and_keeps_the_output_of_a_program_that_has_ended(box):
    spec = {"cwd": "/usr", "env": {"TERM": "vt100"}, "rows": 50, "columns": 132}
    terminal = open_terminal(box, command="echo $PWD $TERM; stty size >&2", **spec)
    terminal.wait()
    with terminal.join() as screen:
        assert ending(screen.next_event()["process"]) == ("exited", 0)
    assert screen.unread == b"/usr vt100\r\n50 132\r\n"


def test_a_resize_by_message_or_by_route_signals_the_program(box):
    terminal = open_terminal(box, argv=["python3", "-c", REPORT_SIZES])
    with terminal.join() as screen:
        screen.expect("24 80\r\n")
        screen.resize(40, 100)
        screen.expect("40 100\r\n")
        terminal.resize(rows=7, columns=300).ok(204)
        screen.expect("7 300\r\n")


def test_ctrl_c_and_ctrl_z_reach_the_foreground_job_and_spare_the_shell(box):
    with open_terminal(box).join() as screen:
        screen.type("sleep 3000\r")
        until_sleepers(box, 1)
        screen.type(CTRL_C)
        until_sleepers(box, 0)
        screen.type("echo status $?\r")
        screen.expect("status 130")

        screen.type("sleep 3000\r")
        until_sleepers(box, 1)
        screen.type(CTRL_Z)
        screen.expect("Stopped")


def test_a_backspace_erases_a_whole_character_and_ctrl_d_ends_the_input(box):
    with open_terminal(box, argv=["od", "-An", "-tx1"]).join() as screen:
        screen.type(f"a€{BACKSPACE}b\r{CTRL_D}")
        screen.expect(" 61 62 0a\r\n")
        assert ending(screen.next_event()["process"]) == ("exited", 0)


def test_in_raw_mode_a_large_paste_of_every_byte_value_goes_both_ways(box):
    data = bytes(range(256)) * 512
    line = f"stty raw -echo; printf ready; head -c {len(data)}"
    with open_terminal(box, command=line).join() as screen:
        screen.expect("ready")
        screen.connection.send(data)
        screen.next_event()
    assert screen.unread == data


def test_vim_edits_a_file(box):
    box.put("/work/note", b"old text\n").ok()
    with open_terminal(box, argv=["vi", "note"]).join() as screen:
        screen.expect("old text")
        screen.type(f"cwnew{ESCAPE}:wq\r")
        assert ending(screen.next_event()["process"]) == ("exited", 0)
    assert box.get("/work/note").body == b"new text\n"


def test_joining_again_finds_the_same_shell_and_all_that_was_missed(box):
    terminal = open_terminal(box)
    with terminal.join() as first:
        first.type("kept=yes; echo one$((0 + 1))\r")
        first.expect("one1")
        first.connection.close_socket()

    terminal.write(b"echo two$((1 + 1))\r").ok()
    with terminal.join(offset=first.next_offset) as second:
        second.type("echo $kept-$kept; exit\r")
        second.next_event()

    assert b"two2" in second.unread and b"yes-yes" in second.unread
    assert terminal.log()["stdout"].encode()[first.next_offset :] == second.unread


def test_two_clients_share_a_terminal(box):
    terminal = open_terminal(box, argv=["tr", "a-z", "A-Z"])
    with terminal.join() as one, terminal.join() as other:
        one.type("first\r")
        other.expect("FIRST")
        other.type("second\r")
        one.expect("SECOND")


def test_what_is_typed_just_before_leaving_arrives(box):
    terminal = open_terminal(box, command="read code; exit $code")
    with terminal.join() as screen:
        screen.type("9\r")
    assert ending(terminal.wait()) == ("exited", 9)


def test_hang_up_on_close_ends_the_shell_and_its_jobs_but_not_one_under_nohup(box):
    terminal = open_terminal(box)
    with terminal.join(hang_up_on_close=True) as screen:
        screen.type("nohup sleep 3000 >/dev/null 2>&1 & sleep 3001 & sleep 3002\r")
        until_sleepers(box, 3)

    until_sleepers(box, 1)
    assert box.output("pgrep --list-full --exact sleep").endswith(" sleep 3000\n")
    eventually(lambda: terminal.get()["state"] == "ended")

    box.output(["pkill", "--exact", "sleep"])
    terminal.until_forgotten()


def test_a_bad_text_message_is_reported_and_the_terminal_goes_on(box):
    with open_terminal(box, argv=["tr", "a-z", "A-Z"]).join() as screen:
        for message in ("ls\r", json.dumps({"rows": 0, "columns": 80}), json.dumps({"rows": 1})):
            screen.connection.send(message)
            assert screen.next_event()["error"]["code"] == "invalid_argument"
        screen.type("still here\r")
        screen.expect("STILL HERE")
