"""Playwright, on the host, drives the Chromium of a `browser` sandbox through `cloche port`."""

import struct
import subprocess
import zlib
from contextlib import contextmanager

import pytest
from harness.thoroughness import only_if_thorough
from harness.waiting import PATIENCE
from playwright.sync_api import sync_playwright

PAGE = b"""<title>Counter</title><body style="background: rgb(200, 30, 60)">
<script>clicks = 0</script><button onclick="clicks += 1">Add</button>"""
WIDTH, HEIGHT = 320, 200

START = """
browser >/tmp/log 2>&1 &
until grep --quiet 'DevTools listening' /tmp/log; do
  kill -0 $! || { cat /tmp/log; exit 1; }
  sleep 1
done
"""


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as driver:
        yield driver


@contextmanager
def browsing(node, backend):
    with node.api.create(image="browser", backend=backend) as box:
        box.put("/work/page.html", PAGE)
        started = box.exec(START, timeout_seconds=PATIENCE)
        assert started["exit_code"] == 0, started
        yield box


@contextmanager
def tab_of(playwright, node, box):
    arguments = ["port", box.id, "0:9222"]
    with node.site.popen(arguments, node.home, node.client_env(), stdout=subprocess.PIPE) as relay:
        try:
            address = f"http://{relay.stdout.readline().decode().strip()}"
            browser = playwright.chromium.connect_over_cdp(address, timeout=PATIENCE * 1000)
            (tab,) = browser.contexts[0].pages
            tab.set_default_timeout(PATIENCE * 1000)
            yield tab
            browser.close()
        finally:
            relay.terminate()


def size_and_first_pixel(png):
    """Every filter of PNG leaves the first pixel as it is."""
    assert png.startswith(b"\x89PNG")
    first_row = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :], 4)
    return struct.unpack(">II", png[16:24]), tuple(first_row[1:])


def test_a_screenshot_shows_the_page(playwright, node):
    with browsing(node, "namespace") as box, tab_of(playwright, node, box) as tab:
        tab.set_viewport_size({"width": WIDTH, "height": HEIGHT})
        tab.goto("file:///work/page.html")
        tab.get_by_text("Add").click()

        assert (tab.title(), tab.evaluate("clicks")) == ("Counter", 1)
        assert size_and_first_pixel(tab.screenshot()) == ((WIDTH, HEIGHT), (200, 30, 60))


@only_if_thorough
def test_a_fork_of_a_microvm_has_the_open_tab(playwright, node):
    with browsing(node, "microvm") as parent, tab_of(playwright, node, parent) as original:
        original.goto("file:///work/page.html")
        original.evaluate("clicks = 41")

        (child,) = parent.fork()
        with child, tab_of(playwright, node, child) as copy:
            assert copy.evaluate("clicks += 1") == 42
            assert size_and_first_pixel(copy.screenshot())[1] == (200, 30, 60)
        assert original.evaluate("clicks") == 41
