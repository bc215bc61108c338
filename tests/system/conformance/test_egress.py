"""A sandbox with no rules has no way out, and is told so. tests/system/egress has the rest."""

import pytest

HOST = "denied.example.test"


def assert_is_denied(box, *options):
    curl = ["curl", "--silent", "--show-error", "--write-out", "%{http_code}", *options]
    message, status = box.output([*curl, f"http://{HOST}:8080/"]).splitlines()
    assert status == "403"
    assert f"--allow-host {HOST}" in message

    (denial,) = box.query("egress").ok()["denied"]
    assert (denial["host"], denial["port"]) == (HOST, 8080)


@pytest.mark.core
def test_a_client_that_follows_the_proxy_variables_is_denied_by_default(box):
    assert_is_denied(box)


@pytest.mark.core
def test_a_client_that_connects_by_name_is_denied_by_default(box):
    assert_is_denied(box, "--noproxy", "*")
