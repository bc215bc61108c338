"""Runs clang-tidy for tools/lint, skipping the translation units that have passed before.

A pass is remembered as an empty file, named by a digest of all that the verdict depends on. The
digest leaves out where the checkout lies, so a fresh clone benefits too.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PARALLEL_RUNS = 2

# From version 22 on it does not search system headers, which makes it ten times faster.
CLANG_TIDY = (
    "clang-tidy-22",
    "--quiet",
    "--warnings-as-errors=*",
    # The flags were written for g++.
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wno-ignored-optimization-argument",
)
CLANG = "clang++-22"

# Those that a precompiled header must have in common with its users.
LANGUAGE_FLAG = re.compile(r"-(f|O|pthread|std=|U|D(?!CLOCHE_|cloche_))")
precompiling = threading.Lock()

PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cloche-dev/clang-tidy"


@dataclass(frozen=True)
class Checkout:
    repo: Path
    build: Path

    def anonymize(self, data: bytes) -> bytes:
        # The build folder goes first, because it usually lies inside the repository.
        return data.replace(bytes(self.build), b"<build>").replace(bytes(self.repo), b"<repo>")


@dataclass(frozen=True)
class Unit:
    """A source file and how the build compiles it."""

    source: Path
    directory: Path
    compiler: str
    flags: tuple[str, ...]
    prelude: Path | None  # The header that the build precompiles for it.


def parsing_flags(arguments: Sequence[str]) -> Iterator[str]:
    """Drops the input, the outputs and the headers that are precompiled.

    Generated headers pass for the system's, so that no time goes into searching them.
    """
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("-c", "-o", "-MF", "-MT", "-include"):
            next(remaining)
        elif argument.startswith("-I") and argument.endswith("/generated"):
            yield from ("-isystem", argument.removeprefix("-I"))
        elif argument not in ("-MD", "-Winvalid-pch"):
            yield argument


def members_of(source: Path) -> list[Path]:
    """The files of a batch of CMake's, or else the source itself."""
    if source.parent.name != "Unity":
        return [source]
    return [Path(name).resolve() for name in re.findall(r'#include "(.+)"', source.read_text())]


def read_units(build: Path) -> Iterator[Unit]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *arguments = shlex.split(entry["command"])
        directory = Path(entry["directory"])
        source = (directory / entry["file"]).resolve()
        prelude = (
            Path(arguments[arguments.index("-include") + 1]) if "-include" in arguments else None
        )
        for member in members_of(source):
            yield Unit(member, directory, compiler, tuple(parsing_flags(arguments)), prelude)


def run(unit: Unit, *command: str | Path) -> str:
    return subprocess.run(
        command, cwd=unit.directory, capture_output=True, text=True, check=True
    ).stdout


@functools.cache
def precompile(prelude: Path, flags: tuple[str, ...]) -> Path:
    """Makes a twin of what g++ has precompiled, which clang cannot read."""
    twin = prelude.with_suffix(f".{hashlib.sha256(repr(flags).encode()).hexdigest()[:8]}.pch")
    options = ["-w", "-fpch-instantiate-templates", "-x", "c++-header"]
    command = [CLANG, *flags, *options, str(prelude), "-o", str(twin)]
    subprocess.run(command, capture_output=True, text=True, check=True)
    return twin


def prelude_flags(unit: Unit) -> list[str | Path]:
    if unit.prelude is None:
        return []

    shared = tuple(dict.fromkeys(filter(LANGUAGE_FLAG.match, unit.flags)))
    with precompiling:
        return ["-include-pch", precompile(unit.prelude, shared)]


def list_inputs(unit: Unit) -> list[Path]:
    """Returns the source, every header that it includes, and the settings that apply to it."""
    rule = run(unit, unit.compiler, *unit.flags, "-M", "-MT", "unit", unit.source)
    _target, *names = re.findall(r"(?:\\ |[^\s\\])+", rule)

    included = [unit.directory / name.replace("\\ ", " ") for name in names]
    settings = [folder / ".clang-tidy" for folder in unit.source.parents]
    return included + [file for file in settings if file.exists()]


@functools.cache
def digest_file(checkout: Checkout, file: Path) -> bytes:
    return hashlib.sha256(checkout.anonymize(bytes(file) + b"\0" + file.read_bytes())).digest()


def digest_unit(checkout: Checkout, version: str, unit: Unit) -> str:
    invocation = "\0".join([version, *CLANG_TIDY, *unit.flags])
    digest = hashlib.sha256(checkout.anonymize(invocation.encode()))
    for file in list_inputs(unit):
        digest.update(digest_file(checkout, file))
    return digest.hexdigest()


def check_unit(checkout: Checkout, version: str, unit: Unit) -> bool:
    try:
        record = PASSES / digest_unit(checkout, version, unit)
        if not record.exists():
            print(f"  {unit.source.relative_to(checkout.repo)}", flush=True)
            run(unit, *CLANG_TIDY, unit.source, "--", *unit.flags, *prelude_flags(unit))
            record.touch()
    except subprocess.CalledProcessError as error:
        print(error.stdout + error.stderr, end="", flush=True)
        return False

    return True


def check(checkout: Checkout, files: Sequence[Path]) -> bool:
    """Checks those of the files that the build compiles, and prints what is wrong with them."""
    units = [unit for unit in read_units(checkout.build) if unit.source in files]

    # Later lines name the host's processor, which has no bearing on the verdict.
    version = subprocess.check_output([CLANG_TIDY[0], "--version"], text=True).splitlines()[0]
    PASSES.mkdir(parents=True, exist_ok=True)

    with ThreadPoolExecutor(PARALLEL_RUNS) as pool:
        verdicts = list(pool.map(functools.partial(check_unit, checkout, version), units))
    return all(verdicts)
