"""A person at a real terminal: a tmux server of our own, with one window."""

import os
import re
import subprocess
import termios
from contextlib import suppress

from harness.host import descendants, is_alive
from harness.waiting import eventually

HOST_PROMPT = r"host>\Z"
SANDBOX_PROMPT = r"[#$]\Z"


class Screen:
    """Its shell is dash, which, unlike bash, never repairs the terminal after a program."""

    def __init__(self, cli):
        self.cli = cli

    def __enter__(self):
        self.tmux("new-session", "-d", "-x", 100, "-y", 30, "env", "PS1=host> ", "dash", "-i")
        pid, self.device = self.tmux("display-message", "-p", "#{pane_pid} #{pane_tty}").split()
        self.shell_pid = int(pid)
        self.wait_for(HOST_PROMPT)
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """As when the window is closed, all that runs in it gets SIGHUP."""
        if is_alive(self.shell_pid):
            pids = [self.shell_pid, *descendants(self.shell_pid)]
            self.tmux("kill-server")
            eventually(lambda: not any(map(is_alive, pids)))

    def tmux(self, *arguments):
        own_server = ["tmux", "-u", "-f", "/dev/null", "-S", self.cli.home / "tmux.sock"]
        return subprocess.check_output(
            ["env", "--default-signal", *own_server, *map(str, arguments)],
            cwd=self.cli.home,
            env=self.cli.environ(),
            text=True,
        )

    def text(self):
        return self.tmux("capture-pane", "-p", "-J").rstrip()

    def wait_for(self, pattern):
        with suppress(AssertionError):
            return eventually(lambda: re.search(pattern, self.text(), re.MULTILINE), 20)
        raise AssertionError(f"{pattern} is not on the screen:\n{self.text()}")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.press("-l", "--", text)

    def enter(self, line):
        self.type(f"{line}\r")

    def start_shell(self, *arguments):
        self.enter(" ".join(["cloche shell", *arguments]))
        self.wait_for(SANDBOX_PROMPT)

    def resize(self, rows, columns):
        self.tmux("resize-window", "-y", rows, "-x", columns)

    def exit_code(self):
        """Of the host's last command, once it has ended."""
        self.wait_for(HOST_PROMPT)
        self.type('echo "code=$?."\n')
        return int(self.wait_for(r"code=(\d+)\.\s+" + HOST_PROMPT)[1])

    def command_pid(self):
        return descendants(self.shell_pid)[0]

    def settings(self):
        device = os.open(self.device, os.O_RDONLY | os.O_NOCTTY)
        try:
            return termios.tcgetattr(device)
        finally:
            os.close(device)

    def is_raw(self):
        local_flags = self.settings()[3]
        return not local_flags & (termios.ICANON | termios.ECHO | termios.ISIG)
