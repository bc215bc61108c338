"""Where a secret goes, and in what form."""

import base64

import pytest
from egress.asking import fetch
from egress.own_node import *  # noqa: F403
from harness.egress import allowing, reaching, set_egress
from harness.origins import Origin

API, OTHER = "api.example.test", "other.example.test"
VALUE = "s3cr3t{}$&/+"


@pytest.fixture(scope="module")
def origins(certificate):
    with Origin(certificate) as https, Origin() as http:
        yield https, http


@pytest.fixture
def bound(origins):
    """The HTTPS origin whose port the secrets are bound to."""
    origins[0].requests.clear()
    return origins[0]


@pytest.fixture(scope="module")
def node_options(authority, origins):
    variants = {
        "bearer": {},
        "basic": {"basic_user": "x-access-token"},
        "custom": {"header": "X-Api-Key"},
        "formatted": {"header": "authorization", "format": "Token key={}, v=1"},
        "placeholder": {"placeholder_env": "API_KEY"},
        "plaintext": {"allow_plaintext": True},
        "narrow": {"methods": ["POST"], "paths": ["/v1/*"]},
        "wild": {"hosts": ["*.example.test"]},
    }
    ports = [origin.port for origin in origins]
    usual = {"provider": "secrets-env", "key": "KEY", "hosts": [API], "ports": ports}
    secrets = {name: usual | variant for name, variant in variants.items()}
    proxy = reaching(API, OTHER, authority=authority, secrets=secrets)
    return {"proxy": proxy, "env": {"KEY": VALUE}}


def received(box, origin, url, *options, header="Authorization"):
    answer = fetch(box, url, *options)
    assert answer.status == 200, answer
    return origin.requests[-1].headers.get_all(header, [])


@pytest.mark.parametrize(
    ("secret", "header", "expected"),
    [
        ("bearer", "Authorization", f"Bearer {VALUE}"),
        (
            "basic",
            "Authorization",
            "Basic " + base64.b64encode(f"x-access-token:{VALUE}".encode()).decode(),
        ),
        ("custom", "X-Api-Key", VALUE),
        ("formatted", "Authorization", f"Token key={VALUE}, v=1"),
    ],
    ids=["bearer", "basic", "custom", "formatted"],
)
def test_it_is_sent_once_in_place_of_the_clients_own(create, bound, secret, header, expected):
    box = create(secrets=[secret])
    own = ["-H", f"{header.upper()}: one", "-H", f"{header}: two", "-H", f"Connection: {header}"]
    for options in ([], own):
        assert received(box, bound, bound.url(API), *options, header=header) == [expected]


def test_two_secrets_can_go_with_one_request(create, bound):
    box = create(secrets=["bearer", "custom"])
    assert received(box, bound, bound.url(API)) == [f"Bearer {VALUE}"]
    assert bound.requests[-1].headers["X-Api-Key"] == VALUE


def test_a_sandbox_that_does_not_name_it_does_not_get_it(create, bound):
    assert received(create(secrets=["bearer"]), bound, bound.url(API)) == [f"Bearer {VALUE}"]
    assert received(create({"host": API, "methods": ["GET"]}), bound, bound.url(API)) == []


def test_naming_it_opens_only_what_it_is_bound_to(create, bound, secure):
    box = create(secrets=["narrow"])
    assert fetch(box, bound.url(OTHER, "/v1/a"), "-X", "POST").denied()
    assert fetch(box, secure.url(API, "/v1/a"), "-X", "POST").denied()
    assert fetch(box, bound.url(API, "/v1/a")).denied()
    assert fetch(box, bound.url(API, "/v2/a"), "-X", "POST").denied()
    assert (bound.requests, secure.connections) == ([], [])


def test_what_else_is_allowed_goes_without_it(create, bound, secure):
    box = create({"host": "*", "paths": ["/*"]}, secrets=["narrow"])
    assert received(box, bound, bound.url(API, "/v1/a"), "-X", "POST") == [f"Bearer {VALUE}"]
    assert received(box, bound, bound.url(API, "/v1/a")) == []
    assert received(box, bound, bound.url(API, "/v2/a"), "-X", "POST") == []
    assert received(box, bound, bound.url(OTHER, "/v1/a"), "-X", "POST") == []
    assert received(box, secure, secure.url(API, "/v1/a"), "-X", "POST") == []
    assert fetch(box, bound.url(API, "/v1/../v2/a"), "-X", "POST").status == 400


def test_it_can_be_bound_to_a_wildcard(create, bound):
    assert received(create(secrets=["wild"]), bound, bound.url(OTHER)) == [f"Bearer {VALUE}"]


def test_a_placeholder_stands_in_for_it_while_the_sandbox_has_it(create, bound):
    box = create(secrets=["placeholder"])
    placeholder = box.output("printenv API_KEY").strip()
    assert placeholder not in ("", VALUE)

    option = f"Authorization: Bearer {placeholder}"
    assert received(box, bound, bound.url(API), "-H", option) == [f"Bearer {VALUE}"]

    set_egress(box, allowing(API)).ok()
    assert box.exec("printenv API_KEY")["exit_code"] == 1


def test_the_callers_own_variable_goes_before_a_placeholder(create):
    box = create(secrets=["placeholder"], env={"API_KEY": "sk-shaped"})
    assert box.output("printenv API_KEY") == "sk-shaped\n"


@pytest.mark.parametrize(
    "options", [[], ["--proxytunnel"], ["--noproxy", "*"]], ids=["proxy", "connect", "no-proxy"]
)
def test_it_goes_over_plain_http_only_if_the_operator_says_so(create, origins, options):
    _, http = origins
    http.requests.clear()
    refusal = fetch(create(secrets=["bearer"]), http.url(API), *options).denied()
    assert "allow_plaintext" in refusal
    assert http.requests == []

    box = create(secrets=["plaintext"])
    assert received(box, http, http.url(API), *options) == [f"Bearer {VALUE}"]
