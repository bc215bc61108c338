"""Files of tokens and secrets mean the same however they were saved, or the cause is named."""

import pytest
from egress.asking import fetch
from harness.api import Api
from harness.machines import plain_config, refusal_to_serve, write_config
from harness.node import Node
from harness.origins import Listener
from saved_forms.forms import FORMS, each_form, save


def test_tenants_files(site, home):
    config = plain_config() | {"tenants": []}
    for number, form in enumerate(FORMS.values()):
        file = save(home / f"token-{number}", form(f"first-{number}\n# Old\nsecond-{number}\n"))
        config["tenants"].append({"name": f"tenant-{number}", "token_file": file.name})

    with Node(site, home, config) as node:
        for number in range(len(FORMS)):
            for token in (f"first-{number}", f"second-{number}"):
                assert Api(node.api.url, token).all("sandboxes") == []


def test_a_tenants_file_in_utf16(site, home):
    (home / "token").write_text("value\n", "utf-16")
    config = plain_config() | {"tenants": [{"name": "red", "token_file": "token"}]}
    assert "printable ASCII" in refusal_to_serve(site, home, write_config(home, config))


@each_form
def test_the_admins_file_in_the_data_folder(site, home, form):
    (home / "data").mkdir(mode=0o700)
    save(home / "data/token", form("chosen\n"))

    node = Node(site, home, plain_config(), {"CLOCHE_TOKEN": None})
    node.start()
    try:
        assert Api(node.api.url, "chosen").all("sandboxes") == []
        assert site.run(["ls"], home).returncode == 0
    finally:
        node.stop()


@each_form
def test_vaults_file(node, box, origin, form):
    save(node.home / "vault", form("chosen\n"))
    assert fetch(box, origin.address).status == 200
    assert origin.requests[-1].headers["Authorization"] == "Bearer 'chosen'"


@pytest.fixture
def complaint_about(site, home):
    """A cluster's secret, given as the bytes of its file."""

    def start(content):
        (home / "secret").write_bytes(content)
        member = {"enabled": True, "listen": "127.0.0.1:0", "secret_file": "secret"}
        settings = {"cluster-etcd": member | {"endpoints": [f"http://127.0.0.1:{etcd.port}"]}}
        return refusal_to_serve(site, home, write_config(home, plain_config(**settings)))

    with Listener(lambda _peer: None) as etcd:
        yield start


@each_form
def test_what_an_editor_adds_is_no_part_of_a_clusters_secret(complaint_about, form):
    assert "at least 32" in complaint_about(form("s" * 31 + "\n").encode())


def test_a_clusters_secret_in_utf16(complaint_about):
    assert "UTF-16" in complaint_about(("s" * 64).encode("utf-16"))
