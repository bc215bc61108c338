"""Makes a pulled tree into a snapshot that any provider can restore."""

import copy
import io
import tarfile
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import IO, cast

from agents.sandbox.util.tar_utils import should_skip_tar_member


def portable(tree: IO[bytes], skipped: Collection[Path]) -> io.IOBase:
    """Other providers refuse hard links and pipes, so those become copies, and these go."""
    snapshot = tempfile.TemporaryFile()  # noqa: SIM115 - The caller closes it.
    tree.seek(0)

    with (
        tarfile.open(fileobj=tree, mode="r:") as source,
        tarfile.open(fileobj=snapshot, mode="w") as target,
    ):
        for member in source:
            if should_skip_tar_member(member.name, skip_rel_paths=skipped, root_name=None):
                continue

            original = source.getmember(member.linkname) if member.islnk() else member
            entry = copy.copy(original)
            entry.name, entry.pax_headers = member.name, {}
            if not entry.isfifo():
                target.addfile(entry, source.extractfile(original) if entry.isreg() else None)

    snapshot.seek(0)
    return cast(io.IOBase, snapshot)
