"""Tar archives in memory, made and read by Python's own library."""

import io
import tarfile

MODIFIED = 1_600_000_000


def entry(name, kind, mode=0o644, target="", content=b""):
    info = tarfile.TarInfo(name)
    info.type, info.mode, info.linkname = kind, mode, target
    info.size, info.mtime = len(content), MODIFIED
    return info, content


def file(name, content=b"", mode=0o644):
    return entry(name, tarfile.REGTYPE, mode, content=content)


def folder(name, mode=0o755):
    return entry(name, tarfile.DIRTYPE, mode)


def symlink(name, target):
    return entry(name, tarfile.SYMTYPE, 0o777, target)


def hard_link(name, original):
    return entry(name, tarfile.LNKTYPE, target=original)


def pack(*entries, dialect=tarfile.GNU_FORMAT):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=dialect) as archive:
        for info, content in entries:
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def describe(info, content):
    return info.type, info.mode, info.linkname, content


def unpack(data):
    """Describes each entry by its name, except for the root."""
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        return {
            info.name: describe(info, archive.extractfile(info).read() if info.isreg() else b"")
            for info in archive
            if info.name != "."
        }


def described(*entries):
    """What `unpack` gives for these."""
    return {info.name: describe(info, content) for info, content in entries}


def pulled(box, path, **query):
    reply = box.pull(path, **query)
    assert reply.status == 200, reply.body
    return unpack(reply.body)


def plant(box, files):
    """Puts files, given as names and contents, in the working folder."""
    box.push(".", pack(*(file(name, content) for name, content in files.items()))).ok()


def contents(box):
    """The inverse of `plant`."""
    entries = pulled(box, ".").items()
    return {name: content for name, (kind, *_, content) in entries if kind == tarfile.REGTYPE}
