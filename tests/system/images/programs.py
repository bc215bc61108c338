"""A small C program for images to hold: `xattr FILE NAME` prints that attribute in hex."""

import functools
import subprocess
import tempfile
from pathlib import Path

SOURCE = r"""
#include <stdio.h>
#include <sys/xattr.h>

int main(int argc, char** argv) {
  unsigned char value[256];
  const ssize_t size = argc == 3 ? lgetxattr(argv[1], argv[2], value, sizeof value) : -1;
  for (ssize_t index = 0; index < size; ++index) {
    printf("%02x", value[index]);
  }
  return size < 0;
}
"""

MUSL_LOADER = "/lib/ld-musl-x86_64.so.1"


def compiled(*options):
    with tempfile.TemporaryDirectory() as place:
        Path(place, "xattr.c").write_text(SOURCE)
        subprocess.run(["gcc", "-s", "xattr.c", *options], cwd=place, check=True)
        return Path(place, "a.out").read_bytes()


@functools.cache
def static_xattr():
    return compiled("-static")


def musl_xattr(libc, development):
    """Takes musl's shared library, and the files of Debian's musl-dev."""
    headers = development / "usr/include/x86_64-linux-musl"
    start = development / "usr/lib/x86_64-linux-musl/Scrt1.o"
    libraries = [f"-L{libc.parent}", f"-l:{libc.name}", f"-Wl,-dynamic-linker,{MUSL_LOADER}"]
    return compiled("-nostdinc", f"-I{headers}", "-nostdlib", "-pie", start, *libraries)
