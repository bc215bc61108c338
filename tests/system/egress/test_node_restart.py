"""A sandbox outlives its node, and so do its rules and its trust in the node's authority."""

import signal
import stat

import pytest
from egress.asking import audited, fetch
from harness.egress import allowing, reaching, set_egress
from harness.origins import Origin

API, OLD = "api.example.test", "old.example.test"


@pytest.fixture
def origin(authority):
    with Origin(authority.issue(API, OLD)) as running:
        yield running


@pytest.fixture
def node(start_node, authority, origin):
    secret = {"provider": "secrets-env", "key": "KEY", "hosts": [API], "ports": [origin.port]}
    secrets = {"api": secret | {"placeholder_env": "API_KEY"}}
    return start_node(reaching(API, OLD, authority=authority, secrets=secrets), env={"KEY": "k3y"})


def restart(node, box, how=signal.SIGTERM):
    node.stop(how)
    node.start()
    box.api = node.api


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_the_latest_rules_the_authority_and_the_audit_log_last(node, origin, how):
    box = node.api.create(egress=allowing(OLD))
    assert fetch(box, origin.url(OLD)).status == 200
    (earlier,) = audited(node, box)
    set_egress(box, allowing(secrets=["api"])).ok()

    restart(node, box, how)
    assert fetch(box, origin.url(OLD)).denied()
    assert fetch(box, origin.url(API)).status == 200
    assert origin.requests[-1].headers["Authorization"] == "Bearer k3y"
    assert box.output("printenv API_KEY").strip() not in ("", "k3y")
    assert audited(node, box, 4)[0] == earlier


def test_a_lowered_ceiling_binds_the_sandboxes_that_were_running(node, origin):
    box = node.api.create(egress=allowing(API, OLD))
    node.config["plugins"]["egress-proxy"]["ceiling"] = {"allow": [{"host": API}]}

    restart(node, box)
    assert "ceiling" in fetch(box, origin.url(OLD)).denied()
    assert fetch(box, origin.url(API)).status == 200


def test_a_secret_that_is_no_longer_bound_opens_nothing(node, origin):
    box = node.api.create(egress=allowing(secrets=["api"]))
    del node.config["plugins"]["egress-proxy"]["secrets"]

    restart(node, box)
    assert fetch(box, origin.url(API)).denied()
    assert origin.connections == []


def test_the_authoritys_key_and_the_audit_log_are_the_nodes_alone(node):
    files = list((node.data_dir / "plugins/egress-proxy").iterdir())
    modes = {path.suffix: stat.S_IMODE(path.stat().st_mode) for path in files}
    assert (modes[".pem"], modes[".jsonl"]) == (0o600, 0o600)
