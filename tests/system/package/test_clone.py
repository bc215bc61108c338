"""A clone from a git URL builds itself on its first command. It has only what is committed."""

import os
import subprocess

import pytest
from harness import users
from harness.projects import succeed
from harness.site import REPO

# The flags of tests/run, so that the compiler's cache saves most of the ten minutes.
AS_THE_TESTS_ARE_BUILT = """
set(CLOCHE_TESTS ON CACHE BOOL "")
set(CMAKE_C_COMPILER_LAUNCHER ccache)
set(CMAKE_CXX_COMPILER_LAUNCHER ccache)
"""
SLOPPINESS = "pch_defines,time_macros,include_file_mtime,include_file_ctime"
JOB = ["run", "--", "python3", "-c", "print(6*7)"]


def test_it_builds_itself_and_an_ordinary_user_runs_the_main_job(site, home):
    if not (REPO / ".git").exists():
        pytest.skip("this is no git checkout")

    clone = home / "clone"
    succeed("git", "clone", "--depth=1", REPO.as_uri(), clone, umask=0o022)
    (home / "toolchain.cmake").write_text(AS_THE_TESTS_ARE_BUILT)

    env = {name: value for name, value in os.environ.items() if not name.startswith("CLOCHE_")}
    building = {"CMAKE_TOOLCHAIN_FILE": home / "toolchain.cmake", "CCACHE_BASEDIR": clone}
    folders = {"CLOCHE_DATA_DIR": home / "data", "CLOCHE_CACHE_DIR": site.cache}
    env |= building | folders | {"CCACHE_NOHASHDIR": "1", "CCACHE_SLOPPINESS": SLOPPINESS}
    assert succeed("./cloche", *JOB, cwd=clone, env=env, stdin=subprocess.DEVNULL) == "42\n"
    assert succeed("git", "status", "--porcelain", cwd=clone) == ""

    if users.IS_ROOT:
        user = users.with_one_uid(site, home)
        user.prefix = home / "links"
        (site.own(user.prefix / "bin") / "cloche").symlink_to(clone / "cloche")
        assert user.run(JOB, home / "user").stdout == b"42\n"
