"""What `cmake --install` puts under a prefix."""

import os
import re

import pytest
from harness.machines import plain_node
from harness.projects import install_with_cmake, succeed
from harness.site import BUILD, REPO

# Each prints what its shell would offer for the words in $LINE.
COMPLETERS = {
    "bash": r"""
        source "$SHARE/bash-completion/completions/cloche"
        COMP_LINE=$LINE COMP_POINT=${#LINE}
        _cloche cloche
        printf '%s\n' "${COMPREPLY[@]}"
    """,
    "fish": """
        source $SHARE/fish/vendor_completions.d/cloche.fish
        complete --do-complete $LINE
    """,
    "zsh": r"""
        _describe() { print -l -- ${${(P)2}%%:*} }
        _files() { }
        compset() { }
        words=("${(@s: :)LINE}")
        CURRENT=$#words
        () { source $SHARE/zsh/vendor-completions/_cloche }
    """,
}


def commands_in(help_text):
    return re.findall(r"^  ([a-z-]+) ", help_text.partition("Subcommands:")[2], re.MULTILINE)


def test_it_runs_from_there_and_names_no_place_of_the_build(installed, home):
    result = installed.run(["run", "--", "python3", "-c", "print(6*7)"], home)
    assert result.stdout == b"42\n", result.stderr

    for file in filter(os.path.isfile, installed.prefix.rglob("*")):
        assert file.stat().st_mode & 0o7777 in (0o644, 0o755), file
        content = file.read_bytes()
        assert not any(bytes(place) + b"/" in content for place in (REPO, BUILD)), file


def test_it_leaves_the_modes_of_shared_folders_alone(home):
    for name in ("bin", "share"):
        (home / name).mkdir(mode=0o700)

    install_with_cmake(home)
    assert [(home / name).stat().st_mode & 0o777 for name in ("bin", "share")] == [0o700] * 2
    assert (home / "bin/cloche").exists()


def test_its_headers_compile_with_nothing_of_the_tree(installed, home):
    include = installed.prefix / "include"
    assert [path.name for path in include.iterdir()] == ["cloche"]

    headers = sorted(path.relative_to(include) for path in include.rglob("*.h"))
    (home / "all.cc").write_text("".join(f"#include <{header}>\n" for header in headers))
    succeed("g++", "-std=c++20", "-fsyntax-only", "-I", include, home / "all.cc")


def test_the_man_page_is_sound_and_has_every_command(installed, home):
    page = installed.prefix / "share/man/man1/cloche.1.gz"
    roff = succeed("zcat", page)
    assert succeed("sh", "-c", "groff -man -ww -z 2>&1", input=roff) == ""

    text = succeed("groff", "-man", "-Tascii", "-P-cbou", "-rLL=200n", input=roff)
    commands = commands_in(installed.run(["--help"], home).stdout.decode())
    assert len(commands) > 20 and not {"complete", "manual"} & set(commands)
    assert [name for name in commands if f"cloche {name}" not in text] == []
    assert "cloche plugin new [FLAG...] KIND NAME" in text and "--allow-host HOST" in text


@pytest.mark.parametrize("shell", COMPLETERS)
def test_a_shell_completes_commands_flags_and_sandboxes(installed, home, shell):
    def offers(line):
        path = f"{installed.prefix / 'bin'}:{os.environ['PATH']}"
        env = {"PATH": path, "SHARE": installed.prefix / "share", "HOME": home, "LINE": line}
        output = succeed(shell, "-c", COMPLETERS[shell], env=env | node.client_env(), cwd=empty)
        return sorted(line.split("\t")[0] for line in output.splitlines() if line)

    empty = installed.own(home / "empty")
    with plain_node(installed, home) as node:
        box = node.api.create()
        assert offers("cloche plu") == ["plugin", "plugins"]
        assert offers("cloche plugin ") == ["check", "new"]
        assert offers("cloche run --backend microvm --min") == ["--min-isolation"]
        assert offers("cloche exec --env A=b ") == [box.id]
        assert offers(f"cloche exec {box.id} ") == []
        assert offers("cloche run -- ls --ba") == []


@pytest.mark.parametrize("manager", ["system", "user"])
def test_systemd_accepts_the_unit(installed, home, manager):
    unit = (installed.prefix / "lib/systemd" / manager / "cloche.service").read_text()

    # It looks for the program in /usr alone.
    program = installed.prefix / "bin/cloche"
    (home / "cloche.service").write_text(unit.replace("Start=cloche ", f'Start="{program}" '))
    verify = f"systemd-analyze --{manager} --man=no verify ./cloche.service 2>&1"
    assert succeed("sh", "-c", verify, cwd=home, env=os.environ | {"XDG_RUNTIME_DIR": home}) == ""
