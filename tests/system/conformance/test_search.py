"""Searching in files."""

import codecs

from harness.archives import plant
from harness.emptied_box import *  # noqa: F403
from harness.probes import MIB


def found(box, pattern, **options):
    """Each match as grep would print it."""
    matches = box.post("search", pattern=pattern, **options).ok()["matches"]
    return [f"{m['path'].removeprefix('/work/')}:{m['line']}:{m['text']}" for m in matches]


def test_a_match_has_its_path_line_column_and_text(box):
    plant(box, {"a.py": "one\n\né = two(2) + two(3)\n".encode(), "b/c": b"two(44)", "d": b""})
    assert box.post("search", pattern=r"two\(\d+\)").ok() == {
        "matches": [
            {"path": "/work/a.py", "line": 3, "column": 6, "text": "é = two(2) + two(3)"},
            {"path": "/work/b/c", "line": 1, "column": 1, "text": "two(44)"},
        ],
        "files_searched": 3,
        "binary_files": 0,
        "skipped": [],
        "truncated": False,
    }


def test_a_pattern_can_be_literal_or_ignore_case(box):
    plant(box, {"f": "a.c(\nabc\nÉCOLE\n\\n\n".encode()})
    assert found(box, "a.c") == ["f:1:a.c(", "f:2:abc"]
    assert found(box, "a.c(", literal=True) == ["f:1:a.c("]
    assert found(box, r"\n", literal=True) == [r"f:4:\n"]
    assert found(box, "école") == []
    assert found(box, "école", ignore_case=True, literal=True) == ["f:3:ÉCOLE"]


def test_a_match_can_span_lines(box):
    plant(box, {"f": b"zero\ndef f(\n  x):\nend\n"})
    assert found(box, r"f\(\s+x") == []
    assert found(box, r"^def f\(\s+x", multiline=True) == ["f:2:def f(\n  x):"]
    assert found(box, r"\):\nend") == found(box, "):\nend", literal=True) == ["f:3:  x):\nend"]


def test_paths_and_globs_narrow_a_search(box):
    plant(box, dict.fromkeys(["a.py", "b.txt", "src/c.py", "src/vendor/d.py"], b"x"))
    assert found(box, "x", include=["*.py"], exclude=["vendor"]) == ["a.py:1:x", "src/c.py:1:x"]
    assert found(box, "x", path="src", include=["/*.py"]) == ["src/c.py:1:x"]
    assert found(box, "x", path="b.txt") == ["b.txt:1:x"]


def test_a_file_reads_the_same_whatever_saved_it(box):
    lines = [b"first", b"", b"last"]
    saved = {
        "bom": codecs.BOM_UTF8 + b"\n".join(lines) + b"\n",
        "bom-crlf": codecs.BOM_UTF8 + b"\r\n".join(lines) + b"\r\n",
        "crlf": b"\r\n".join(lines) + b"\r\n",
        "mixed": b"first\r\n\nlast\r\n",
        "unended": b"\n".join(lines),
    }
    plant(box, saved)
    for multiline in (False, True):
        for pattern, place in [("^first$", "1:first"), ("^$", "2:"), ("^last$", "3:last")]:
            expected = [f"{name}:{place}" for name in saved]
            assert found(box, pattern, multiline=multiline) == expected, (pattern, multiline)


def test_text_that_is_not_utf8_is_searched_and_shown(box):
    plant(box, {"caf\udce9.txt": "café = 1\n".encode("latin-1")})
    assert found(box, "= 1$", include=["*.txt"]) == ["caf\ufffd.txt:1:caf\ufffd = 1"]


def test_binaries_are_counted_and_left_out(box):
    plant(box, {"early": b"\0word\n", "late": b"word\n" * 50_000 + b"\0", "text": b"word"})
    result = box.post("search", pattern="word").ok()
    assert [match["path"] for match in result["matches"]] == ["/work/text"]
    assert (result["files_searched"], result["binary_files"], result["truncated"]) == (1, 2, False)


def test_git_links_and_pipes_are_left_out_but_hidden_files_are_not(box):
    plant(box, {".git/config": b"word", ".env": b"word"})
    box.output("mkfifo fifo; ln -s .env link; ln -s . loop")
    assert found(box, "word") == [".env:1:word"]


def test_a_limit_says_whether_there_was_more(box):
    plant(box, {"a": b"x\nx\n", "b": b"x\n"})
    for limit, truncated in [(1, True), (2, True), (3, False)]:
        result = box.post("search", pattern="x", limit=limit).ok()
        assert (len(result["matches"]), result["truncated"]) == (limit, truncated)


def test_a_long_line_is_shown_around_its_match(box):
    plant(box, {"f": ("€" * 100_000 + "needle" + "€" * 100_000).encode()})
    (match,) = box.post("search", pattern="needle").ok()["matches"]
    assert (match["column"], match["text"].strip("€")) == (300_001, "needle")
    assert len(match["text"].encode()) <= 1024


def test_a_file_with_too_long_a_line_is_reported_and_the_rest_searched(box):
    box.output(f"printf %0{17 * MIB}d 1 >huge; echo 1 >small")
    result = box.post("search", pattern="1").ok()
    (skipped,) = result["skipped"]
    assert skipped["path"] == "/work/huge"
    assert str(16 * MIB) in skipped["reason"]
    assert [match["path"] for match in result["matches"]] == ["/work/small"]


def test_what_would_never_end_with_backtracking_gets_an_answer(box):
    plant(box, {"a" * 200: b"a" * 100_000 + b"!"})
    for pattern in ("^(a+)+$", "(a|aa)*b", "(.*a){20}b"):
        assert found(box, pattern) == []
    assert found(box, "a", include=["*a" * 30 + "b"]) == []


def test_a_bad_search_is_refused_with_the_cause(box):
    assert "/work/gone" in box.post("search", pattern="x", path="gone").refused(404, "not_found")
    for body, words in [
        ({"pattern": ""}, "empty"),
        ({"pattern": "f(x"}, "missing )"),
        ({"pattern": "*.py"}, "*.py"),
        ({"pattern": "a(?=b)"}, "look-around"),
        ({"pattern": "(?<!a)b"}, "look-around"),
        ({"pattern": r"(a)\1"}, "back-references"),
        ({"pattern": "(a{1000}){1000}"}, "repetition"),
        ({"pattern": "x", "include": ["[a"]}, "[a"),
        ({"pattern": "x", "path": "/dev/zero"}, "/dev/zero"),
    ]:
        assert words in box.post("search", **body).refused(400, "invalid_argument"), body
