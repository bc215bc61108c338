"""Installing Cloche as a user would, and building CMake projects of their own against it."""

import subprocess

from harness.site import BUILD

STRICT = "-Wall -Wextra -Wno-missing-field-initializers -Werror"
GCC = ("gcc", "g++")
CLANG = ("clang-22", "clang++-22")


def succeed(*command, **options):
    """Returns its stdout. A failure shows all that it printed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_with_cmake(prefix):
    succeed("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


def build_project(folder, prefix=None, compilers=GCC):
    """Into `folder`/build, with warnings as errors."""
    options = [f"-DCMAKE_PREFIX_PATH={prefix}"] if prefix else []
    for language, compiler in zip(("C", "CXX"), compilers, strict=True):
        options += [f"-DCMAKE_{language}_COMPILER={compiler}", f"-DCMAKE_{language}_FLAGS={STRICT}"]

    succeed("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *options)
    succeed("cmake", "--build", folder / "build")
    return folder / "build"
