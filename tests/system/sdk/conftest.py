"""Every scenario runs through each SDK's driver, against one node."""

import functools
import secrets
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness.go import build_go
from harness.machines import plain_config
from harness.node import Node
from harness.processes import list_processes
from harness.site import BUILD, REPO

pytest.register_assert_rewrite("sdk.callers", "sdk.driver")

from sdk.callers import Both, Http  # noqa: E402
from sdk.driver import Driver, LastingDriver  # noqa: E402
from sdk.relay import Relay  # noqa: E402

DRIVERS = Path(__file__).with_name("drivers")

# It tells where it runs, and then echoes in capitals.
SHOUTER = {
    "name": "shouter",
    "languages": ["shouting"],
    "argv": ["sh", "-c", "pwd; exec stdbuf -o0 tr a-z A-Z"],
}


@pytest.fixture(params=["python", "python-async", "go", "cpp"])
def language(request):
    return request.param


@pytest.fixture(scope="session")
def start_driver(scratch):
    """Takes a language, the driver's variables, and what goes in front of its command line."""

    @functools.cache
    def command(language):
        match language:
            case "python":
                return [sys.executable, DRIVERS / "python_driver.py"]
            case "python-async":
                return [*command("python"), "--async"]
            case "go":
                return [build_go(DRIVERS / "go", scratch / "go-driver")]
            case "cpp":
                return [BUILD / "tests/sdk-driver"]

    def start(language, env, launcher=()):
        variables = {"PYTHONPATH": REPO / "sdk/python/src", "HOME": scratch / "nobody", **env}
        return Driver([*launcher, *command(language)], variables)

    return start


@pytest.fixture(scope="session")
def node(site, scratch):
    """It makes its own token, and so leaves a data folder that is enough to find it by."""
    config = plain_config(python={"warm": 0}, **{"language-servers": {"servers": [SHOUTER]}})
    with Node(site, scratch / "sdk", config, {"CLOCHE_TOKEN": None}) as running:
        yield running


@pytest.fixture(scope="session")
def shared_relay(node):
    with Relay(node.api.url) as running:
        yield running


@pytest.fixture(scope="session")
def driver_for(start_driver, node):
    """Takes a language and a URL."""
    with ExitStack() as drivers:

        @functools.cache
        def lasting(language, url):
            env = node.client_env() | {"CLOCHE_URL": url}
            driver = LastingDriver(lambda: start_driver(language, env))
            return drivers.enter_context(closing(driver))

        yield lambda language, url: lasting(language, url).get()


@pytest.fixture(scope="session")
def shared_box(node):
    return node.api.create(ttl_seconds=0)


@pytest.fixture
def sdk(driver_for, language, node):
    return driver_for(language, node.api.url)


@pytest.fixture
def relay(shared_relay):
    shared_relay.reset()
    return shared_relay


@pytest.fixture
def relayed(driver_for, language, relay):
    """The SDK, by way of the relay."""
    return driver_for(language, relay.url)


@pytest.fixture
def http(node):
    return Http(node.api)


@pytest.fixture
def both(sdk, http):
    return Both(sdk, http)


@pytest.fixture
def box(shared_box):
    """Its /work is empty, and it has no processes."""
    yield shared_box
    for record in list_processes(shared_box):
        shared_box.delete(f"processes/{record['id']}")
    shared_box.output(["find", "/work", "-mindepth", "1", "-delete"])


@pytest.fixture
def name():
    """One that no other scenario has."""
    return f"s{secrets.token_hex(6)}"


@pytest.fixture
def labels(http, name):
    """The sandboxes that have them are deleted afterwards."""
    chosen = {"scenario": name}
    yield chosen
    http.call("deleteSandboxes", labels=chosen)


@pytest.fixture
def own_box(node, labels):
    return node.api.create(labels=labels)


@pytest.fixture
def abilities(node):
    """What the node says of the backend `namespace`."""
    (backend,) = (one for one in node.api.info()["backends"] if one["name"] == "namespace")
    return backend
