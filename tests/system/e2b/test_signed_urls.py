"""Signed URLs work with no header at all, for one file of one sandbox."""

import httpx
import pytest


def fetch(url, method="GET", **options):
    return httpx.request(method, url, trust_env=False, **options)


def test_each_url_leads_to_its_own_sandbox(e2b):
    for _ in range(3):
        box = e2b.Sandbox.create()
        box.files.write("a b+c&é.txt", box.sandbox_id)
        assert fetch(box.download_url("a b+c&é.txt")).text == box.sandbox_id


def test_an_upload_takes_a_form_or_bytes(box):
    reply = fetch(box.upload_url("in/form"), "POST", files={"file": ("other-name", b"one")})
    assert [one["path"] for one in reply.json()] == ["/home/user/in/form"]
    assert box.files.read("in/form") == "one"

    url = box.upload_url("bytes", user="root", use_signature_expiration=60)
    headers = {"Content-Type": "application/octet-stream"}
    assert fetch(url, "POST", content=b"two", headers=headers).status_code == 200
    assert box.files.read("/root/bytes", user="root") == "two"


def test_a_url_expires(box):
    box.files.write("note", "text")
    assert fetch(box.download_url("note", use_signature_expiration=60)).text == "text"

    late = fetch(box.download_url("note", use_signature_expiration=-10))
    assert late.status_code == 401 and "expired" in late.json()["message"]


@pytest.mark.parametrize(
    ("part", "other"),
    [
        ("path=note", "path=other"),
        ("username=user", "username=root"),
        ("signature=v1_", "signature=v1_A"),
        ("signature=", "unsigned="),
        ("signature_expiration=", "signature_expiration=1"),
        ("signature_expiration=", "lasting="),
    ],
)
def test_a_changed_url_is_refused(box, part, other):
    url = box.download_url("note", user="user", use_signature_expiration=60)
    assert fetch(url).status_code == 404
    assert fetch(url.replace(part, other)).status_code == 401


def test_a_url_serves_one_direction(box):
    box.files.write("note", "kept")
    assert fetch(box.download_url("note"), "POST", files={"file": b"lost"}).status_code == 401
    assert fetch(box.upload_url("note")).status_code == 401
    assert box.files.read("note") == "kept"


def test_a_url_ends_with_its_sandbox(box):
    url = box.download_url("/etc/passwd")
    assert fetch(url).status_code == 200
    box.kill()
    assert fetch(url).status_code in (401, 502)
