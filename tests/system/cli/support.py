"""Running `cloche` and reading its answer."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.site import Site
from harness.waiting import PATIENCE

PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
LINGER = ["sh", "-c", "echo started; exec sleep 1000"]


@dataclass
class Cli:
    site: Site
    home: Path
    env: dict
    prefix: tuple = ()  # Goes in front of the arguments.

    def run(self, *arguments, stdin=b""):
        return self.site.run([*self.prefix, *arguments], self.home, self.env, stdin)

    def output(self, *arguments):
        """The stdout of a command that must succeed and say nothing else."""
        result = self.run(*arguments)
        assert (result.returncode, result.stderr) == (0, b""), result
        return result.stdout.decode()

    def json(self, *arguments):
        return json.loads(self.output(*arguments, "--json"))

    def complaint(self, exit_code, *arguments):
        result = self.run(*arguments)
        assert (result.returncode, result.stdout) == (exit_code, b""), result
        assert result.stderr.startswith(b"cloche: ")
        return result.stderr.decode(errors="replace")

    @contextmanager
    def started(self, *arguments):
        """A job of its own, as in a shell, that has printed its first line."""
        arguments = [*self.prefix, *arguments]
        # If the tests run in the background or under nohup, it would inherit ignored signals.
        site = replace(self.site, launcher=["env", "--default-signal"])
        with site.popen(arguments, self.home, self.env, process_group=0, **PIPES) as process:
            try:
                assert process.stdout.readline(), process.stderr.read()
                yield process
            finally:
                process.terminate()
                process.wait(PATIENCE)
