"""Replacing text in files."""

import codecs

from harness.archives import contents, described, file, pack, plant, pulled, symlink
from harness.duplex import LiveCommand
from harness.emptied_box import *  # noqa: F403
from harness.probes import MIB, stat_line


def replace(box, pattern, replacement, **options):
    return box.post("replace", pattern=pattern, replacement=replacement, **options)


def edited(box, text, pattern, replacement, **options):
    box.put("file", text).ok()
    replace(box, pattern, replacement, **options).ok()
    return box.get("file").body


def test_every_match_is_replaced_and_a_dry_run_only_counts_them(box):
    before = {"a": b"old old\nold\n", "b/c": b"old", "binary": b"old\0", "other": b"text"}
    plant(box, before)
    expected = {
        "files": [{"path": "/work/a", "replacements": 3}, {"path": "/work/b/c", "replacements": 1}],
        "replacements": 4,
        "files_searched": 3,
        "binary_files": 1,
        "skipped": [],
        "truncated": False,
    }

    assert replace(box, "old", "new", dry_run=True).ok() == expected
    assert contents(box) == before
    assert replace(box, "old", "new").ok() == expected
    assert contents(box) == before | {"a": b"new new\nnew\n", "b/c": b"new"}


def test_a_replacement_can_use_groups_or_be_literal(box):
    for text, pattern, replacement, options, expected in [
        ("a=1 b=2", r"(\w)=(\d)", r"\2:\1", {}, "1:a 2:b"),
        ("ab", "a", r"[\0\\]", {}, r"[a\]b"),
        ("a,b", ",", r"\n\t\\n", {}, "a\n\t\\nb"),
        ("a.c abc", "a.c", r"C:\1\new", {"literal": True}, r"C:\1\new abc"),
        ("Old OLD", "old", "", {"ignore_case": True}, " "),
        ("aaa", "a", "aa", {}, "aaaaaa"),
        ("é€\n", "x*", "-", {}, "-é-€-\n"),
        ("a\n\nb\n", "^", "# ", {}, "# a\n# \n# b\n"),
        ("a\n\nb\n", "^", "# ", {"multiline": True}, "# a\n# \n# b\n"),
        ("f(\n  x\n)\n", r"\(\s+x\s+\)", "(x)", {"multiline": True}, "f(x)\n"),
    ]:
        result = edited(box, text.encode(), pattern, replacement, **options)
        assert result.decode() == expected, (pattern, options)


def test_a_pattern_that_would_take_quadratic_time_is_stopped(box):
    before = {"long": b"a" * (MIB // 4), "short": b"aa"}
    plant(box, before)
    [skipped] = replace(box, "a*b|a", "x").ok()["skipped"]
    assert (skipped["path"], "quadratic" in skipped["reason"]) == ("/work/long", True)
    assert contents(box) == before | {"short": b"xx"}


def test_only_what_is_selected_is_changed(box):
    before = dict.fromkeys(["a.py", "b.txt", "vendor/c.py", ".git/d.py"], b"old")
    plant(box, before)
    replace(box, "old", "new", include=["*.py"], exclude=["vendor"]).ok()
    assert contents(box) == before | {"a.py": b"new"}


def test_a_file_stays_as_its_editor_saved_it(box):
    def saved(word):
        return {
            "bom": codecs.BOM_UTF8 + word + b"\n",
            "crlf": word + b"\r\n\r\n" + word + b"\r\n",
            "latin-1": b"caf\xe9\n" + word + b"\n",
            "mixed": word + b"\r\n" + word + b"\n",
            "unended": b"text\r\n" + word,
            "utf-16": "old\r\n".encode("utf-16"),
        }

    for multiline in (False, True):
        plant(box, saved(b"old"))
        replace(box, "^o.*$", "new", multiline=multiline).ok()
        assert contents(box) == saved(b"new"), multiline


def test_lines_typed_with_lf_fit_a_file_with_crlf(box):
    text = b"if a:\r\n    b()\r\nc()\r\n"
    result = edited(box, text, "if a:\n    b()", "if a:\n    d()", literal=True)
    assert result == b"if a:\r\n    d()\r\nc()\r\n"
    assert edited(box, text, "c", "d()\nc") == b"if a:\r\n    b()\r\nd()\r\nc()\r\n"


def test_a_match_is_found_wherever_it_falls_in_a_big_file(box):
    assert edited(box, b"the old one\r\n" * 20_000, "old one$", "x") == b"the x\r\n" * 20_000


def test_modes_and_links_are_kept(box):
    def tree(text):
        return [file("private", text, 0o600), file("script", text, 0o755), symlink("to", "script")]

    box.push(".", pack(*tree(b"a"))).ok()
    assert replace(box, "a", "aa").ok()["replacements"] == 2
    assert pulled(box, ".") == described(*tree(b"aa"))

    replace(box, "aa", "b", path="to").ok()
    assert box.output("readlink to; cat script") == "script\nb"


def test_a_file_without_a_match_is_not_touched(box):
    plant(box, {"file": b"text"})
    before = box.output(stat_line("%i %T@", "file"))
    assert replace(box, "old", "new").ok()["files"] == []
    assert box.output(stat_line("%i %T@", "file")) == before


def test_a_program_that_has_the_old_file_open_goes_on_seeing_all_of_it(box):
    plant(box, {"file": b"old"})
    with LiveCommand(box, "exec 3<file; echo open; read; cat - file <&3") as reader:
        assert reader.read(5) == b"open\n"
        replace(box, "old", "new").ok()
        reader.send(b"\n")
        assert reader.read(6) == b"oldnew"


def test_a_file_that_cannot_be_finished_is_left_whole_and_reported(box):
    box.output(f"printf 'old\n%0{17 * MIB}d' 1 >huge; echo old >small")
    result = replace(box, "old", "new").ok()
    assert [skipped["path"] for skipped in result["skipped"]] == ["/work/huge"]
    assert box.output("ls -A; head -qn1 huge small") == "huge\nsmall\nold\nnew\n"


def test_a_bad_pattern_or_replacement_is_refused_and_changes_nothing(box):
    plant(box, {"file": b"old"})
    assert "pattern" in replace(box, "(old", "new").refused(400, "invalid_argument")
    for replacement in (r"\2", r"\q", "new\\"):
        assert "replacement" in replace(box, "(old)", replacement).refused(400, "invalid_argument")
    assert contents(box) == {"file": b"old"}
