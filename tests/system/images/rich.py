"""One image that has all that layers can say."""

import functools
import struct
import tarfile

from harness import oci
from harness.archives import entry, file, folder, hard_link, symlink
from harness.oci import having
from images.programs import static_xattr
from images.support import sparse_layer

# CAP_NET_BIND_SERVICE, permitted and effective.
CAPABILITY = struct.pack("<5I", 0x02000001, 1 << 10, 0, 0, 0)
ODD_NAMES = ["a b", "line\nbreak", "-dash", "naïve ✓", "back\\slash", "a.wh.b", "x" * 254]
LONG_PATH = "/".join(["long", *["d" * 60] * 6, "file"])
SPARSE_BYTES = 3 << 20

OWNERS = {
    "/owned": "1000:2000",
    "/owned/private": "1000:2000",
    "/owned/link": "1001:2001",
    "/owned/highest": "65535:65534",
    "/modes/setuid": "1000:0",
    "/merged": "5:6",
    "/implied/by": "0:0",
}
MODES = {
    "/": "755",
    "/modes/setuid": "4755",
    "/modes/setgid": "2755",
    "/modes/none": "0",
    "/modes/sticky": "1777",
    "/modes/closed": "500",
    "/owned/private": "600",
    "/merged": "750",
    "/implied/by": "755",
}
TIMES = {"/times": 1_100_000_000, "/times/file": 1_200_000_000, "/times/link": 1_300_000_000}


def lower():
    old = ["order/file", "gone/file", "gone/tree/deep/file", "gone/stays", "gone/again"]
    old += ["before/old", "before/inner/old", "after/old", "after/inner/old", "merged/old"]
    old += ["to_folder", "to_file/inner", "to_link/inner", "real/old", "real/hidden"]
    return oci.layer(
        *(file(name, b"lower") for name in old),
        symlink("linked", "real"),
        symlink("was_link", "real"),
        file("links/first", b"shared"),
        hard_link("links/second", "links/first"),
        file("links/replaced", b"lower"),
        hard_link("links/survivor", "links/replaced"),
        file("etc/passwd", b"root:x:0:0::/root:/bin/sh\napp:x:1000:2000::/owned:/bin/sh\n"),
        file("etc/group", b"root:x:0:\napp:x:2000:\nextra:x:3000:app\n"),
        file("bin/xattr", static_xattr(), 0o755),
    )


def changes():
    return oci.layer(
        file("order/file", b"middle"),
        *map(file, ["gone/.wh.file", "gone/.wh.tree", "gone/.wh.again", "gone/.wh.never"]),
        *map(file, ["before/.wh..wh..opq", "before/new", "before/inner/new"]),
        *map(file, ["after/new", "after/inner/new", "after/.wh..wh..opq"]),
        *map(file, ["own/file", "own/.wh.file"]),
        having(folder("merged", 0o750), uid=5, gid=6),
        file("merged/new"),
        folder("to_folder"),
        file("to_folder/inner"),
        file("to_file", b"middle"),
        symlink("to_link", "real"),
        *map(file, ["linked/new", "linked/.wh.hidden"]),
        folder("was_link"),
        file("was_link/own"),
        hard_link("links/third", "links/first"),
        file("links/replaced", b"middle"),
    )


def attributes():
    return oci.layer(
        file("order/file", b"upper"),
        file("gone/again", b"upper"),
        having(folder("owned"), uid=1000, gid=2000),
        having(file("owned/private", b"mine", 0o600), uid=1000, gid=2000, uname="root"),
        having(symlink("owned/link", "private"), uid=1001, gid=2001),
        having(file("owned/highest"), uid=65535, gid=65534),
        having(file("modes/setuid", mode=0o4755), uid=1000),
        file("modes/setgid", mode=0o2755),
        file("modes/none", b"unread", 0),
        folder("modes/sticky", 0o1777),
        folder("modes/closed", 0o500),
        file("modes/closed/inner"),
        file("implied/by/file"),
        entry("special/fifo", tarfile.FIFOTYPE),
        having(entry("special/device", tarfile.CHRTYPE, 0o666), devmajor=1, devminor=3),
        having(folder("times"), mtime=TIMES["/times"]),
        having(file("times/file"), mtime=TIMES["/times/file"]),
        having(symlink("times/link", "file"), mtime=TIMES["/times/link"]),
        having(folder("xattrs"), {"user.note": b"folder"}),
        having(file("xattrs/file"), {"user.note": b"\x00\xff"}),
        having(file("xattrs/capable", mode=0o755), {"security.capability": CAPABILITY}, uid=1000),
        *(file(f"odd/{name}", name.encode()) for name in ODD_NAMES),
        file("bytes/caf\udce9", b"latin"),
        file(LONG_PATH, b"long"),
    )


@functools.cache
def rich_image():
    layers = oci.shell_layer(), lower(), changes(), attributes(), oci.layer()
    env = ["PATH=/bin", "GREETING=a b=c", "EMPTY=", "TWICE=first", "TWICE=second"]
    sparse = sparse_layer("sparse", SPARSE_BYTES)
    return oci.Image(*layers, sparse, Env=env, User="app", WorkingDir="/not/in/a/layer")


def stat(box, form, paths):
    lines = box.output(["stat", "-c", form, *paths], user="0").splitlines()
    return dict(zip(paths, lines, strict=True))
