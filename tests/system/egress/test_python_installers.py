"""The real pip and uv, against a private index whose token the sandbox does not have."""

import hashlib
import io
import zipfile

import pytest
from harness.internet import API, TOKEN

WHEEL = "tiny-1.0-py3-none-any.whl"
MODULE = "ANSWER = 42\n"
INSTALLERS = {"pip": ["pip", "install", "--no-compile"], "uv": ["uv", "pip", "install"]}


def build_wheel():
    files = {
        "tiny.py": MODULE,
        "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    }
    record = "tiny-1.0.dist-info/RECORD"
    files[record] = "".join(f"{name},,\n" for name in [*files, record])

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("installer", INSTALLERS)
def test_an_installer_trusts_interception(box, internet, installer):
    origin, wheel = internet.secure, build_wheel()
    page = (
        f'<!DOCTYPE html><a href="/{WHEEL}#sha256={hashlib.sha256(wheel).hexdigest()}">{WHEEL}</a>'
    )
    html = ("Content-Type", "text/html")
    origin.routes["/simple/tiny/"] = lambda exchange: exchange.answer(200, page.encode(), html)
    origin.routes[f"/{WHEEL}"] = lambda exchange: exchange.answer(200, wheel)

    index = ["--index-url", origin.url(API, "/simple")]
    box.output([*INSTALLERS[installer], *index, "--target", f"by-{installer}", "tiny"])
    assert box.get(f"by-{installer}/tiny.py").body == MODULE.encode()
    assert {request.headers["Authorization"] for request in origin.requests} == {f"Bearer {TOKEN}"}
