"""Downloading a part of a file."""

import random

import pytest
from harness.emptied_box import *  # noqa: F403

SIZE = 300_000
DATA = random.Random(0).randbytes(SIZE)


@pytest.fixture
def ranged(box):
    box.put("data", DATA).ok()

    def get(header, path="data", **query):
        route = box.route("files", path=path, **query)
        return box.api.request("GET", route, headers={"Range": header})

    return get


def test_a_range_header_gets_those_bytes_and_says_which(ranged):
    for header, first, last in [
        ("bytes=0-0", 0, 0),
        ("bytes=100-199999", 100, 199_999),
        ("bytes=299990-", 299_990, SIZE - 1),
        ("bytes=299999-999999", SIZE - 1, SIZE - 1),
        ("bytes=-10", SIZE - 10, SIZE - 1),
        ("bytes=-999999", 0, SIZE - 1),
    ]:
        reply = ranged(header)
        assert (reply.status, reply.body) == (206, DATA[first : last + 1]), header
        assert reply.headers["Content-Range"] == f"bytes {first}-{last}/{SIZE}"


def test_a_range_past_the_end_is_told_the_size(box, ranged):
    box.put("empty", b"").ok()
    for path, size in [("data", SIZE), ("empty", 0)]:
        reply = ranged(f"bytes={size}-", path)
        assert f"{size} bytes" in reply.refused(416, "invalid_argument")
        assert reply.headers["Content-Range"] == f"bytes */{size}"


def test_a_range_that_is_not_understood_gets_the_whole_file(ranged):
    for header in ("bytes=0-1,5-6", "bytes=9-3", "lines=1-2", "bytes=-", "bytes=a-b"):
        reply = ranged(header)
        assert (reply.status, reply.body) == (200, DATA), header
        assert reply.headers["Accept-Ranges"] == "bytes"


def test_a_range_is_of_the_file_that_a_link_leads_to(box, ranged):
    box.output("ln -s data link")
    assert ranged("bytes=-1000", "link").body == DATA[-1000:]


def test_a_range_of_what_cannot_be_read_gets_the_usual_error(ranged):
    assert "missing" in ranged("bytes=0-9", "missing").refused(404, "not_found")
    assert "folder" in ranged("bytes=0-9", "/etc").refused(400, "invalid_argument")
    assert "regular" in ranged("bytes=0-9", "/dev/zero").refused(400, "invalid_argument")


def test_offset_and_length_select_bytes(box):
    box.put("data", DATA).ok()
    for query, expected in [
        ({"offset": 70_000}, DATA[70_000:]),
        ({"length": 70_000}, DATA[:70_000]),
        ({"offset": 5, "length": 1}, DATA[5:6]),
        ({"offset": SIZE - 1, "length": 10}, DATA[-1:]),
        ({"length": 0}, b""),
        ({"offset": SIZE}, b""),
        ({"offset": 10**15 - 1}, b""),
    ]:
        reply = box.get("data", **query)
        assert (reply.status, reply.body) == (200, expected), query


def test_an_offset_may_be_past_4_gib(box):
    box.output("truncate -s 5G sparse; echo end >>sparse")
    assert box.get("sparse", offset=5 << 30).body == b"end\n"


def test_a_bad_offset_or_length_is_refused_by_name(box, ranged):
    for name in ("offset", "length"):
        for value in (-1, "ten", "1.5", 2**63 - 1):
            assert name in box.get("data", **{name: value}).refused(400, "invalid_argument")
        assert name in ranged("bytes=0-9", **{name: 1}).refused(400, "invalid_argument")
