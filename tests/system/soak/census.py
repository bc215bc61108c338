"""Counts what one node holds on a host where others run too."""

import ctypes
import os
import re
import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path

from harness.host import status
from harness.probes import name_of
from snapshots.holdings import Holdings

IN_CREATE = 0x100
EVENT = struct.Struct("iIII")  # inotify_event, up to the name.


def complaints(node):
    """A sanitizer's report is among them."""
    return [line for line in node.log().splitlines() if not re.match(r"\S+ info ", line)]


def is_no_worker(pid):
    """How many workers wait in a warm guest varies, and they cannot outlive it."""
    return name_of(status(pid).get("PPid")) != "cloche-guest"


class Census(Holdings):
    """Cgroups and loop devices are known by their jail, so it hears of even the briefest jail."""

    def __init__(self, node):
        super().__init__(node)
        self.jail_folder = node.data_dir / "plugins/namespace"

        libc = ctypes.CDLL(None, use_errno=True)
        self.events = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        watch = libc.inotify_add_watch(self.events, bytes(self.jail_folder), IN_CREATE)
        assert watch >= 0, os.strerror(ctypes.get_errno())

    def close(self):
        os.close(self.events)

    def note_new_jails(self):
        """Any thread may call it. The kernel keeps only some thousands of events."""
        with suppress(BlockingIOError):
            events = os.read(self.events, 1 << 16)
            while events:
                _, kind, _, length = EVENT.unpack_from(events)
                assert kind & IN_CREATE, "events were lost"
                name, events = events[EVENT.size :][:length], events[EVENT.size + length :]
                self.seen.add(name.rstrip(b"\0").decode())

    def query(self, sql):
        address = f"file:{self.node.data_dir}/state.db?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as database:
            return [value for (value,) in database.execute(sql)]

    def expired(self):
        return self.query(
            "SELECT json_extract(record, '$.id') FROM sandboxes"
            " WHERE json_extract(record, '$.state') = 'expired'"
        )

    def open_files(self):
        files = []
        for link in Path(f"/proc/{self.node.process.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                files.append(str(link.readlink()))
        return sorted(files)

    def stored_sizes(self):
        """Of each file and folder in the data folder. What a jail has goes with the jail."""
        sizes = []
        for folder, folders, files in os.walk(self.node.data_dir):
            if Path(folder) == self.jail_folder:
                folders.clear()
            for name in folders + files:
                with suppress(FileNotFoundError):
                    sizes.append(Path(folder, name).lstat().st_blocks * 512)
        return sizes

    def take(self):
        self.note_new_jails()
        jails = self.jails()
        pid = self.node.process.pid
        sizes = self.stored_sizes()
        objects = self.kernel_objects()
        cgroups = sum(thing.startswith("/sys/fs/cgroup") for thing in objects)
        mounts = sum(thing[0].isdigit() for thing in objects)
        tables = ("sandboxes", "documents")

        return {
            "descriptors": len(self.open_files()),
            "threads": int(status(pid)["Threads"]),
            "resident KiB": int(status(pid)["VmRSS"].split()[0]),
            "processes": len(set(filter(is_no_worker, self.processes()))),
            "jails": len(jails),
            "cgroups": cgroups,
            "mounts": mounts,
            "loop devices": len(objects) - cgroups - mounts,
            "files": len(sizes),
            "stored KiB": sum(sizes) // 1024,
            "rows": sum(self.query(f"SELECT count(*) FROM {table}")[0] for table in tables),
        }
