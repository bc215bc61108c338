"""docs/limits.md names each limit of the source, and cites tests that exist."""

import re

from harness.site import REPO

PAGE = (REPO / "docs/limits.md").read_text()

# These are named like limits, but are pauses or follow from a format.
OTHERS = {
    "kMaxBackoff",
    "kMaxBackoffMs",
    "kMaxBufferSize",
    "kMaxContinuationBytes",
    "kMaxGraceSeconds",
    "kMaxGroups",
    "kMaxWaits",
    "kMaxWhole",
}


def constants():
    folders = ("core", "guest", "libs", "plugins", "sdk")
    files = (file for folder in folders for file in (REPO / folder).rglob("*"))
    sources = "".join(file.read_text() for file in files if file.suffix in (".cc", ".h"))
    return set(re.findall(r"constexpr [^=;(]*\b(k[A-Z]\w+) =", sources))


def test_it_names_each_maximum_and_no_constant_that_has_gone():
    named, defined = set(re.findall(r"`(k[A-Z]\w+)`", PAGE)), constants()
    maxima = {name for name in defined if re.match("k(Max|Most)[A-Z]", name)}
    assert maxima - OTHERS - named == set()
    assert named - defined == set()


def test_each_cited_test_exists():
    citations = re.findall(r"`([\w/]+\.(?:py|cc))`: ((?:`[^`]+`(?:, )?)+)", PAGE)
    assert citations
    for file, names in citations:
        source = (
            REPO / "tests" / ("system" if file.endswith(".py") else "unit") / file
        ).read_text()
        for name in re.findall(r"`([^`]+)`", names):
            assert re.search(rf'(def |"|, ){re.escape(name)}[(")]', source), (file, name)
