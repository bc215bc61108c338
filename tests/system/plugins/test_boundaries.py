"""The core and the plugins know each other only through api/."""

import os
import re
import subprocess
from pathlib import Path

from harness.site import REPO

PLUGIN_FOLDERS = {path.parent for path in (REPO / "plugins").glob("*/**/CMakeLists.txt")}


def read_elf(path, *options):
    return subprocess.check_output(["readelf", "--wide", *options, path], text=True)


def exported(path):
    rows = [line.split() for line in read_elf(path, "--dyn-syms").splitlines()]
    return [row[7] for row in rows if len(row) > 7 and row[6].isdigit() and row[4] != "LOCAL"]


def foreign_includes(folder, others):
    """The includes of `folder` that resolve, from any folder above, to a file in `others`."""
    sources = [path for path in folder.rglob("*") if path.suffix in (".c", ".cc", ".h")]
    assert sources
    for source in sources:
        roots = [root for root in source.parents if root.is_relative_to(REPO)]
        for name in re.findall(r'^#include [<"](.+)[">]', source.read_text(), re.MULTILINE):
            candidates = (Path(os.path.normpath(root / name)) for root in [*roots, *others])
            header = next((path for path in candidates if path.is_file()), REPO)
            if any(header.is_relative_to(other) for other in others):
                yield source, name


def test_neither_the_core_nor_a_plugin_links_a_plugin(site):
    plugins = list(site.plugin_dir.glob("*.so"))
    for program in [site.plugin_dir.parent / "cloched", *plugins]:
        needed = re.findall(r"\(NEEDED\).*\[(.+)\]", read_elf(program, "--dynamic"))
        assert "libc.so.6" in needed
        assert not {Path(name).name for name in needed} & {plugin.name for plugin in plugins}


def test_each_plugin_exports_exactly_one_symbol(site):
    symbols = {tuple(exported(plugin)) for plugin in site.plugin_dir.glob("*.so")}
    assert symbols == {("cloche_plugin_entry",)}


def test_no_source_includes_a_header_of_the_core_or_of_another_plugin(site):
    assert len(PLUGIN_FOLDERS) == len(list(site.plugin_dir.glob("*.so")))
    parts = PLUGIN_FOLDERS | {REPO / "core"}
    assert [found for part in parts for found in foreign_includes(part, parts - {part})] == []
