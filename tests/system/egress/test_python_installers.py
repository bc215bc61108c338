"""The real pip and uv, against a private index whose token the sandbox does not have."""

import pytest
from harness.internet import API, TOKEN
from harness.packages import build_wheel, publish

MODULE = "ANSWER = 42\n"
INSTALLERS = {"pip": ["pip", "install", "--no-compile"], "uv": ["uv", "pip", "install"]}


@pytest.mark.parametrize("installer", INSTALLERS)
def test_an_installer_trusts_interception(box, internet, installer):
    origin = internet.secure
    publish(origin, build_wheel("tiny", files={"tiny.py": MODULE}))

    index = ["--index-url", origin.url(API, "/simple")]
    box.output([*INSTALLERS[installer], *index, "--target", f"by-{installer}", "tiny"])
    assert box.get(f"by-{installer}/tiny.py").body == MODULE.encode()
    assert {request.headers["Authorization"] for request in origin.requests} == {f"Bearer {TOKEN}"}
