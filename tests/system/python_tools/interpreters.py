"""A second Python for uv to fetch from loopback, packed from conda-forge's."""

import hashlib
import json
import platform
import tarfile
import tempfile
from pathlib import Path

from harness.conda import install_from_conda
from harness.packages import INDEX_HOST

SERIES = "3.13"

# No script here needs these, and uv reads every byte.
UNUSED = ("__pycache__", "config-3*", "ensurepip", "idlelib", "libpython*", "pip*", "*.a")


def pack_python(cache, series=SERIES):
    """An archive of the shape that uv downloads, named for its version. The first run makes it."""
    folder = cache / f"python-{series}"
    if not any(folder.glob("*.tar.gz")):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as work:
            prefix, draft = Path(work, "prefix"), Path(work, "draft")
            install_from_conda(f"python={series}", prefix, "--no-pyc")
            pack(prefix, series, draft)
            (record,) = prefix.glob("conda-meta/python-3*.json")
            draft.rename(folder / f"{json.loads(record.read_text())['version']}.tar.gz")
    return next(folder.glob("*.tar.gz"))


def pack(prefix, series, file):
    def if_used(entry):
        return None if any(map(Path(entry.name).match, UNUSED)) else entry

    parts = [f"bin/python{series}", "bin/python3", f"lib/python{series}"]
    parts += [path.relative_to(prefix) for path in prefix.glob("lib/lib*.so.*")]
    with tarfile.open(file, "w:gz", compresslevel=1) as archive:
        for part in parts:
            archive.add(prefix / part, f"python/{part}", filter=if_used)


def offer_python(origin, archive):
    """Returns its version, and the URL of a list of downloads that has only it."""
    version, content = archive.name.removesuffix(".tar.gz"), archive.read_bytes()
    entry = {
        "name": "cpython",
        "os": "linux",
        "libc": "gnu",
        "arch": {"family": platform.machine()},
        **dict(zip(("major", "minor", "patch"), map(int, version.split(".")), strict=True)),
        "url": origin.url(INDEX_HOST, f"/{archive.name}"),
        "sha256": hashlib.sha256(content).hexdigest(),
    }
    listing = json.dumps({f"cpython-{version}-linux-{platform.machine()}-gnu": entry}).encode()

    origin.routes[f"/{archive.name}"] = lambda exchange: exchange.answer(200, content)
    origin.routes["/downloads.json"] = lambda exchange: exchange.answer(200, listing)
    return version, origin.url(INDEX_HOST, "/downloads.json")
