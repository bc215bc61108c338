"""One scenario, through each SDK but the newest sync one, which the other modules use."""

import pytest

from .scenarios import EXPECTED, play_in_javascript, play_in_python

FLAVOURS = ["newest async", "older sync", "older async", "newest javascript", "older javascript"]


@pytest.fixture(scope="module", params=FLAVOURS)
def seen(request, site, node, tls_node, tunnel, authority, tmp_path_factory):
    age, kind = request.param.split()
    cache = site.own(site.cache)

    if kind == "javascript":
        return play_in_javascript(age, cache, node.sdk_env(), tmp_path_factory.mktemp("scenario"))
    if age == "newest":
        return play_in_python(age, cache, node.sdk_env(), kind)

    # Its run_code ignores E2B_SANDBOX_URL: only the name 49999-ID.DOMAIN routes it.
    env = tls_node.sdk_env() | {"SSL_CERT_FILE": str(authority.pem)}
    return play_in_python(age, cache, env, kind, tunnel.url)


@pytest.mark.parametrize("step", EXPECTED)
def test_a_step(seen, step):
    assert seen[step] == EXPECTED[step], seen[step]
