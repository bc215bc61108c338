"""The three faults. Each is a context that strikes on entry, and on exit has put things right."""

import errno
import os
import signal
import subprocess
import time
from concurrent.futures import wait
from contextlib import contextmanager, suppress

from harness.waiting import eventually

# A VM that needs to write is paused until there is room, and so is a call that waits on it.
LONGEST_FULL_SECONDS = 1.5


@contextmanager
def small_disk(folder):
    """Mounts an ext4 there. It outlives no crash of the host, so it need not flush."""
    image = folder.with_suffix(".ext4")
    folder.mkdir()
    options = ["-q", "-m0", "-b4096", "-Elazy_journal_init,nodiscard"]
    subprocess.run(["mkfs.ext4", *options, image, "4G"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["mount", "-o", "loop,nobarrier,noinit_itable", image, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
        image.unlink()


def take_all_room(file):
    """Large steps first. The last is one block, which the disk no longer has."""
    step = 1 << 32
    while step >= 4096:
        room = os.fstatvfs(file.fileno())
        try:
            if step <= max(room.f_bavail * room.f_frsize, 4096):
                os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, step)
                continue
        except OSError as error:
            assert error.errno == errno.ENOSPC, error
        step //= 2


@contextmanager
def full_disk(node, call):
    filler = node.data_dir / "filler"
    with filler.open("wb") as file:
        filler.unlink()
        take_all_room(file)
        yield

        # What was deleted just before comes free only later.
        deadline = time.monotonic() + LONGEST_FULL_SECONDS
        while wait([call], 0.005).not_done and time.monotonic() < deadline:
            take_all_room(file)


@contextmanager
def killed_node(node, call):
    node.process.kill()
    yield
    assert node.process.wait() == -signal.SIGKILL, node.log()
    wait([call])
    node.start()


@contextmanager
def killed_machine(holdings, call, bystanders, chance):
    """Mostly one that the call works on, as soon as there is any. Gives its handle, if any runs."""
    spared = bystanders if chance.random() < 0.85 else set()

    def strike():
        is_over = call.done()
        hearts = holdings.hearts()
        if is_over and not hearts:
            return [None]
        if choice := sorted(hearts.keys() if is_over else hearts.keys() - spared):
            handle = chance.choice(choice)
            with suppress(ProcessLookupError):
                os.kill(hearts[handle], signal.SIGKILL)
                return [handle]
        return None

    (handle,) = eventually(strike)
    yield handle
    eventually(lambda: handle not in holdings.jails())
