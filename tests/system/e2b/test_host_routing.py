"""Over TLS, under the names that an SDK derives from E2B_DOMAIN.

The URLs are still set, to those very names, so that no mistake here can dial E2B's own hosts.
"""

import ssl

import httpx
import pytest

from .nodes import DOMAIN
from .support import ENVD_PORT, access, output, start_app, traffic


@pytest.fixture
def node(tls_node):
    return tls_node


@pytest.fixture
def connect(interpreter, tunnel, authority, monkeypatch):
    """Makes a sandbox, and gives what reaches it by the name of one port."""
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.pem))
    options = {"proxy": tunnel.url, "api_url": f"https://api.{DOMAIN}"}
    made = interpreter.Sandbox.create(**options)

    return lambda port: interpreter.Sandbox.connect(
        made.sandbox_id, sandbox_url=f"https://{made.get_host(port)}", **options
    )


@pytest.fixture
def browser(tunnel, authority):
    """It sends none of the SDK's headers, so only the name can route it."""
    trust = ssl.create_default_context(cafile=authority.pem)
    with httpx.Client(proxy=tunnel.url, verify=trust, trust_env=False) as client:
        yield client


def test_commands_files_and_code_work(connect, tunnel):
    box = connect(ENVD_PORT)
    box.files.write("note", "over TLS")
    assert output(box, "cat note") == "over TLS"
    assert connect(49999).run_code("open('note').read()").text == "over TLS"

    names = (f"api.{DOMAIN}", box.get_host(ENVD_PORT), box.get_host(49999))
    assert {f"{name}:443" for name in names} <= tunnel.targets


def test_the_name_alone_finds_a_file_and_a_port(connect, browser):
    box = connect(ENVD_PORT)
    assert browser.post(box.upload_url("note"), files={"file": b"signed"}).status_code == 200
    assert browser.get(box.download_url("note")).text == "signed"

    app = f"https://{box.get_host(start_app(box))}"
    assert browser.get(f"{app}/static/app.js", headers=traffic(box)).text == "start()"
    seen = browser.get(f"{app}/other", headers=traffic(box)).json()
    assert seen["headers"]["x-forwarded-proto"] == "https"


def test_a_name_takes_only_its_own_sandboxs_proofs(interpreter, connect, browser, tunnel):
    box, other = connect(ENVD_PORT), interpreter.Sandbox.create(proxy=tunnel.url)

    url = box.download_url("/etc/passwd").replace(box.sandbox_id, other.sandbox_id)
    assert browser.get(url).status_code == 401
    health = f"https://{other.get_host(ENVD_PORT)}/health"
    assert browser.get(health, headers=access(box)).status_code == 403
    assert browser.get(health, headers=access(other)).status_code == 204
