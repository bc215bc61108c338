"""Running `cloche` and reading its answer."""

import json
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from harness.site import Site
from harness.waiting import PATIENCE

PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
LINGER = ["sh", "-c", "echo started; exec sleep 1000"]

on_each_backend = pytest.mark.parametrize("box", ["namespace", "microvm"], indirect=True)


@dataclass
class Cli:
    site: Site
    home: Path
    env: dict
    prefix: tuple = ()  # Goes in front of the arguments.

    def run(self, *arguments, stdin=b""):
        return self.site.run([*self.prefix, *arguments], self.home, self.env, stdin)

    def output(self, *arguments, stdin=b""):
        """The stdout of a command that must succeed and say nothing else."""
        result = self.run(*arguments, stdin=stdin)
        assert (result.returncode, result.stderr) == (0, b""), result
        return result.stdout.decode()

    def json(self, *arguments):
        return json.loads(self.output(*arguments, "--json"))

    def complaint(self, exit_code, *arguments):
        result = self.run(*arguments)
        assert (result.returncode, result.stdout) == (exit_code, b""), result
        assert result.stderr.startswith(b"cloche: ")
        return result.stderr.decode(errors="replace")

    def environ(self):
        """For a shell or a script that runs `cloche` by name."""
        return {
            "PATH": f"{self.site.prefix / 'bin'}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "CLOCHE_DATA_DIR": str(self.home / "data"),
            "CLOCHE_CACHE_DIR": str(self.site.cache),
            **{name: str(value) for name, value in self.env.items()},
        }

    @contextmanager
    def job(self, *arguments):
        """In a process group of its own, as in a shell."""
        arguments = [*self.prefix, *arguments]
        # If the tests run in the background or under nohup, it would inherit ignored signals.
        site = replace(self.site, launcher=["env", "--default-signal"])
        with site.popen(arguments, self.home, self.env, process_group=0, **PIPES) as process:
            try:
                yield process
            finally:
                process.terminate()
                process.wait(PATIENCE)

    @contextmanager
    def started(self, *arguments):
        """A job that has printed its first line."""
        with self.job(*arguments) as process:
            assert process.stdout.readline(), process.stderr.read()
            yield process


def make_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def files_in(folder):
    """The reverse of `make_files`."""
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {str(path.relative_to(folder)): path.read_text() for path in paths}
