"""`cloche shell` in a real terminal feels like ssh."""

import pytest
from cli.screen import SANDBOX_PROMPT, Screen
from cli.support import on_each_backend
from harness.machines import listed_ids
from harness.probes import count_processes
from harness.waiting import eventually


@pytest.fixture
def shell(screen, box):
    screen.start_shell(box.id)
    return screen


@on_each_backend
def test_a_person_interrupts_a_command_resizes_edits_in_vim_and_leaves(screen, box):
    before = screen.settings()
    screen.start_shell(box.id)
    assert screen.is_raw()

    screen.enter("sh -c 'echo asleep; exec sleep 1000'")
    screen.wait_for("^asleep")
    screen.press("C-c")
    screen.wait_for(SANDBOX_PROMPT)
    screen.enter('echo "status $?, size $(stty size)"')
    screen.wait_for("^status 130, size 30 100")

    screen.enter("vim -N note.txt")
    screen.wait_for(r"(^~ *\n){28}")
    screen.resize(40, 120)
    screen.wait_for(r"(^~ *\n){38}")
    screen.type("ifirst\rthird")
    screen.press("Up", "End")
    screen.type("\rsecond, 世界")
    screen.press("Escape")
    screen.enter(":wq")
    screen.wait_for(SANDBOX_PROMPT)
    assert box.output("cat note.txt") == "first\nsecond, 世界\nthird\n"

    screen.enter("exit 7")
    assert screen.exit_code() == 7
    assert screen.settings() == before


def test_ctrl_z_stops_the_job_in_the_sandbox_and_fg_resumes_it(shell):
    shell.enter("sh -c 'echo reading; read word; echo got $word'")
    shell.wait_for("^reading")
    shell.press("C-z")
    shell.wait_for(r"Stopped[\s\S]*" + SANDBOX_PROMPT)

    shell.enter("fg")
    shell.wait_for("^sh -c")
    shell.enter("this")
    shell.wait_for("^got this")


def test_tab_completes_and_the_arrow_recalls(shell, box):
    box.put("a-long-name.txt", b"content\n").ok()
    shell.enter("cat a-l\t")
    shell.wait_for(r"^content\s+.*" + SANDBOX_PROMPT)
    shell.press("Up", "Enter")
    shell.wait_for(r"^content[\s\S]*^content")


def test_a_running_program_hears_of_each_new_size(shell):
    shell.enter("""sh -c 'trap "stty size" WINCH; echo armed; while :; do read _; done'""")
    shell.wait_for("^armed")
    for rows, columns in [(50, 132), (20, 60)]:
        shell.resize(rows, columns)
        shell.wait_for(f"^{rows} {columns}")


def test_every_key_arrives_as_it_was_typed(shell, box):
    keys = bytes(range(1, 128))
    shell.enter(f"stty raw -echo; echo listening; head -c {len(keys)} >keys; exit")
    shell.wait_for("^listening")
    shell.press("-H", *(f"{key:x}" for key in keys))
    assert shell.exit_code() == 0
    assert box.get("keys").body == keys


def test_a_long_paste_arrives_whole(shell, box, home):
    text = "".join(f"line {number} of the paste\n" for number in range(20000))
    (home / "paste").write_text(text)
    shell.enter("stty -echo; echo listening; cat >pasted; exit")
    shell.wait_for("^listening")
    shell.tmux("load-buffer", "paste", ";", "paste-buffer")
    shell.press("C-d")
    assert shell.exit_code() == 0
    assert box.get("pasted").body.decode() == text


def test_ctrl_c_gets_through_a_flood(shell, box):
    shell.enter("yes flood")
    shell.wait_for("^flood")
    shell.press("C-c")
    eventually(lambda: count_processes(box, "yes") == 0)
    shell.wait_for(SANDBOX_PROMPT)


def test_a_tilde_that_is_no_escape_is_passed_on(shell, box):
    shell.enter("echo listening; cat >typed; exit")
    shell.wait_for("^listening")
    shell.type("a~.\r~/b\r~~.\r~\r")
    shell.press("C-d")
    assert shell.exit_code() == 0
    assert box.output("cat typed") == "a~.\n~/b\n~.\n~\n"


def test_a_command_gets_the_terminal_and_the_flags(screen, box):
    line = """'test -t 0 && echo "$A $PWD $(id -un) $TERM"; exit 3'"""
    flags = "--env A=1 --cwd /tmp --user user"
    screen.enter(f"TERM=vt100 cloche shell {box.id} {flags} -- sh -c {line}")
    screen.wait_for("^1 /tmp user vt100")
    assert screen.exit_code() == 3


def test_a_terminal_type_that_the_image_lacks_is_taken_for_xterm(screen, box):
    screen.enter(f"TERM=newfangled cloche shell {box.id} -- tput colors")
    screen.wait_for("^256")


def test_without_an_id_it_borrows_a_sandbox_from_the_node(node, screen, home):
    (home / "gift").write_text("for the sandbox\n")
    screen.start_shell("--copy gift:/work/gift")
    assert len(listed_ids(node.api)) == 1

    screen.enter("cat gift")
    screen.wait_for(r"^for the sandbox\s+.*" + SANDBOX_PROMPT)
    screen.press("C-d")
    assert screen.exit_code() == 0
    assert listed_ids(node.api) == []


def test_without_a_node_it_starts_one_that_ctrl_c_does_not_reach(alone):
    with Screen(alone) as screen:
        screen.start_shell()
        screen.press("C-c")
        screen.wait_for(r"\^C\s+.*" + SANDBOX_PROMPT)
        screen.enter("exit 5")
        assert screen.exit_code() == 5
    assert list((alone.home / "data/private").iterdir()) == []


def test_piped_input_is_a_script_with_no_prompt_or_echo(client, box):
    script = b"[[ -t 0 ]] || echo plain\necho trouble >&2\nexit 4\n"
    result = client.run("shell", box.id, stdin=script)
    assert (result.returncode, result.stdout, result.stderr) == (4, b"plain\n", b"trouble\n")


def test_piped_input_reaches_a_command_exactly(client, box):
    assert client.output("shell", box.id, "--", "cat", stdin=b"\r~.\3\4\n") == "\r~.\3\4\n"


def test_flags_for_a_fresh_sandbox_do_not_go_with_an_id(client, box):
    assert "fresh sandbox" in client.complaint(125, "shell", box.id, "--memory", "1G")
