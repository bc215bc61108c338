"""Lending a sandbox programs of the host that its image lacks."""

import io
import re
import subprocess
import tarfile
from pathlib import Path


def lend_program(box, program, folders=None):
    """Returns the words that run it. It brings its own libraries and loader, so any host's will do.

    `folders` are pushed beside it, under the names that they are given.
    """
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    libraries = [Path(path) for path in re.findall(r"(/\S+) \(0x", listing)]
    files = {path.name: path for path in [program, *libraries]} | (folders or {})

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", dereference=True) as archive:
        for name, path in files.items():
            archive.add(path, name)
    place = f"/opt/{program.name}"
    box.push(place, buffer.getvalue()).ok()

    loader = [f"{place}/{path.name}" for path in libraries if path.name.startswith("ld-")]
    return [*loader, *(["--library-path", place] if loader else []), f"{place}/{program.name}"]
