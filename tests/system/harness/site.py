"""A copy of the built product, and a user who runs it."""

import fcntl
import os
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.waiting import PATIENCE

REPO = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CLOCHE_BUILD_DIR", REPO / "build"))


def install(prefix, build=BUILD):
    """Copies the programs and plugins, so that a test can change them and any user can run them."""
    for folder in ("bin", "lib"):
        shutil.copytree(build / folder, prefix / folder, dirs_exist_ok=True)
    return prefix


def finished_build(name):
    """The folder of a further build, or None. Waits if tests/run is still at it."""
    with suppress(FileNotFoundError), (BUILD / "instrumented.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
    return BUILD / name if (BUILD / name / "build.ninja").exists() else None


def has_sanitized():
    return finished_build("sanitized") is not None


def install_sanitized(prefix):
    """The sanitized tree lacks the static programs, so it goes over a plain one."""
    install(install(prefix), BUILD / "sanitized")

    # A chore's jail has no /proc, without which ASan takes a thrown exception for an overflow.
    for chore in ("lib/cloche/cloche-export", "lib/cloche/cloche-image"):
        shutil.copy(BUILD / chore, prefix / chore)
    return prefix


@dataclass
class Site:
    prefix: Path
    cache: Path
    uid: int | None = None  # None is whoever runs the tests.
    launcher: list[str] = field(default_factory=list)  # Goes in front of every command line.
    group: int | None = None  # One that `uid` is in, besides its own.

    @property
    def plugin_dir(self):
        return self.prefix / "lib/cloche/plugins"

    def own(self, folder):
        """Makes a folder that this site's user can write."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.uid is not None:
            os.chown(folder, self.uid, self.uid)
        return folder

    def popen(self, arguments, home, env=None, **options):
        """Starts `cloche`, with its data in `home`/data. A None in `env` unsets a variable."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CLOCHE_", "XDG_"))}
        variables = inherited | {
            "HOME": self.own(home),
            "CLOCHE_DATA_DIR": home / "data",
            "CLOCHE_CACHE_DIR": self.own(self.cache),
            **(env or {}),
        }

        become = []
        if self.uid is not None:
            groups = "--clear-groups" if self.group is None else f"--groups={self.group}"
            become = ["setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", groups]
        return subprocess.Popen(
            [*self.launcher, *become, self.prefix / "bin/cloche", *map(str, arguments)],
            env={name: str(value) for name, value in variables.items() if value is not None},
            **{"cwd": home, "stdin": subprocess.DEVNULL, **options},
        )

    def run(self, arguments, home, env=None, stdin=b""):
        """Runs `cloche` to its end. Its stdout and stderr are bytes."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.popen(arguments, home, env, **pipes) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout=PATIENCE)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)
