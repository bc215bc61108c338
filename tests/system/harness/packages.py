"""Python packages made on the spot, and an index on loopback that serves them."""

import hashlib
import io
import tarfile
import zipfile
from dataclasses import dataclass

from harness.origins import Origin

INDEX_HOST = "index.example.test"

# A build backend that needs nothing from any index. It packs what `module.py` prints.
BACKEND = """
import subprocess, sys, zipfile

def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/FILE", "w") as wheel:
        with zipfile.ZipFile("empty.whl") as empty:
            for name in empty.namelist():
                wheel.writestr(name, empty.read(name))
        wheel.writestr("NAME.py", subprocess.check_output([sys.executable, "module.py"]))
    return "FILE"
"""
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


@dataclass
class Distribution:
    name: str  # With underscores, as in its file's name.
    file: str
    content: bytes


def metadata(name, version, requires=()):
    lines = ["Metadata-Version: 2.2", f"Name: {name}", f"Version: {version}"]
    return "\n".join([*lines, *(f"Requires-Dist: {one}" for one in requires), ""])


def build_wheel(name, version="1.0", files=None, requires=(), command=None):
    """By default it holds one module of its own name, with a `VERSION` and a `main` that prints it.

    `command` names a program that runs that.
    """
    module = f"VERSION = {version!r}\ndef main():\n    print(VERSION)\n"
    info = f"{name}-{version}.dist-info"
    files = ({f"{name}.py": module} if files is None else files) | {
        f"{info}/METADATA": metadata(name, version, requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    }
    if command:
        files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{command} = {name}:main\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return Distribution(name, f"{name}-{version}-py3-none-any.whl", buffer.getvalue())


def build_sdist(name, program):
    """Its build runs `program`, and what that prints becomes the package's one module."""
    empty = build_wheel(name, files={})
    files = {
        "PKG-INFO": metadata(name, "1.0").encode(),
        "pyproject.toml": PROJECT.encode(),
        "backend.py": BACKEND.replace("FILE", empty.file).replace("NAME", name).encode(),
        "module.py": program.encode(),
        "empty.whl": empty.content,
    }

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"{name}-1.0/{path}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return Distribution(name, f"{name}-1.0.tar.gz", buffer.getvalue())


def page_path(name):
    return f"/simple/{name.replace('_', '-')}/"


def publish(origin, *distributions):
    """Has the origin serve these, which are all of one project, under /simple."""
    links = "".join(
        f'<a href="/{one.file}#sha256={hashlib.sha256(one.content).hexdigest()}">{one.file}</a>'
        for one in distributions
    )
    page, html = f"<!DOCTYPE html>{links}".encode(), ("Content-Type", "text/html")
    origin.routes[page_path(distributions[0].name)] = lambda ask: ask.answer(200, page, html)
    for one in distributions:
        origin.routes[f"/{one.file}"] = lambda ask, one=one: ask.answer(200, one.content)


class Index(Origin):
    """Sandboxes reach it as `INDEX_HOST`. What was never published is not found."""

    def __init__(self):
        super().__init__()
        self.simple = self.url(INDEX_HOST, "/simple")

    def route_for(self, path):
        return self.routes.get(path, lambda exchange: exchange.answer(404, b""))

    def link_to(self, distribution):
        return self.url(INDEX_HOST, f"/{distribution.file}")

    def lookups(self, name):
        """How often a project's page was asked for."""
        return sum(request.target == page_path(name) for request in self.requests)
