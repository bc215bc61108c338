"""secrets-env, secrets-file, and a third party's provider. See third_party.c for its script."""

import os

import pytest
from egress.asking import asked_of, audited, fetch, third_party
from egress.own_node import *  # noqa: F403
from harness.egress import reaching
from harness.origins import Origin

API = "api.example.test"
KEYS = {
    "secrets-env": ["PADDED", "UNSET", "TWO_LINES"],
    "secrets-file": ["token", "absent", "pipe", "huge"],
    "keeper": ["grant", "crash", "babble", "stall"],
    "nobody": ["orphan"],
}


@pytest.fixture(scope="module")
def origin(certificate):
    with Origin(certificate) as running:
        yield running


@pytest.fixture(scope="module")
def node_options(authority, folder, origin):
    """Each secret is named after its key."""
    os.mkfifo(folder / "pipe")
    (folder / "huge").write_text("private" * 10_000)

    usual = {"hosts": [API], "ports": [origin.port], "timeout_seconds": 0.3}
    secrets = {
        key: usual | {"provider": provider, "key": key}
        for provider, keys in KEYS.items()
        for key in keys
    }
    return {
        "proxy": reaching(API, authority=authority, secrets=secrets),
        "plugins": {"keeper": third_party(folder, "keeper", "secrets/1")},
        "env": {"PADDED": " value\n", "UNSET": None, "TWO_LINES": "private\r\nForged: yes"},
    }


def received(box, origin):
    answer = fetch(box, origin.url(API))
    assert answer.status == 200, answer
    return origin.requests[-1].headers["Authorization"]


def test_a_variable_is_trimmed(create, origin):
    assert received(create(secrets=["PADDED"]), origin) == "Bearer value"


@pytest.mark.parametrize("content", [b"value", b"value\n", b"\xef\xbb\xbfvalue\r\n"], ids=repr)
def test_a_file_is_read_as_an_editor_left_it(create, folder, origin, content):
    (folder / "token").write_bytes(content)
    assert received(create(secrets=["token"]), origin) == "Bearer value"


def test_a_file_is_rotated_and_revoked_without_a_restart(create, folder, origin):
    box = create(secrets=["token"])
    for value in ("first", "second"):
        (folder / value).write_text(value)
        (folder / "link").symlink_to(value)  # As a mounted Kubernetes secret is replaced.
        (folder / "link").rename(folder / "token")
        assert received(box, origin) == f"Bearer {value}"

    (folder / "token").unlink()
    assert fetch(box, origin.url(API)).denied()
    (folder / "token").write_text("\n")
    assert fetch(box, origin.url(API)).denied()


def test_a_third_partys_provider_is_asked_for_each_request(node, create, origin):
    box, earlier = create(secrets=["grant"]), len(asked_of(node, "keeper"))
    assert [received(box, origin) for _ in range(2)] == ["Bearer gift"] * 2
    assert asked_of(node, "keeper")[earlier:] == [{"key": "grant"}] * 2


@pytest.mark.parametrize(
    ("secret", "logged"),
    [
        ("UNSET", "no variable"),
        ("TWO_LINES", "not one line"),
        ("absent", "No such file"),
        ("pipe", "pipe"),
        ("huge", "65536 bytes"),
        ("crash", "the fuse blew"),
        ("babble", "value"),
        ("stall", "did not answer in time"),
        ("orphan", '"nobody"'),
    ],
)
def test_without_its_value_a_request_is_denied(node, create, origin, secret, logged):
    box = create(API, secrets=[secret])
    requests, earlier = len(origin.requests), len(node.log())
    refusal = fetch(box, origin.url(API)).denied()

    assert f'the secret "{secret}" is not available' in refusal
    assert len(origin.requests) == requests
    assert logged in node.log()[earlier:]
    assert "private" not in refusal + node.log()

    (line,) = (line for line in audited(node, box, 2) if "method" in line)
    assert (line["verdict"], line.get("secret")) == ("deny", None)
