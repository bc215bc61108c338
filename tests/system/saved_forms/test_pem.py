"""Certificates and keys are read however they were saved."""

import subprocess
import textwrap

import pytest
from harness.egress import allowing, egress_node, reaching
from harness.machines import plain_config, write_config
from harness.origins import Authority, Origin
from saved_forms.forms import FORMS, each_form, each_value, save


@pytest.fixture(scope="module")
def authority(scratch):
    return Authority(scratch)


@pytest.fixture(scope="module")
def certificate(authority):
    return authority.issue("127.0.0.1")


@pytest.fixture
def reaches_over_tls(site, home, certificate):
    """Whether the command line, with this CLOCHE_CA_FILE, gets as far as a request."""

    def run(ca_file):
        with Origin(certificate) as origin:
            env = {"CLOCHE_URL": origin.url("127.0.0.1", ""), "CLOCHE_TOKEN": "any"}
            site.run(["ls"], home, env | {"CLOCHE_CA_FILE": ca_file})
            return bool(origin.requests)

    return run


@each_form
def test_a_clients_authority(reaches_over_tls, authority, home, form):
    assert reaches_over_tls(save(home / "ca.pem", form(authority.pem.read_text())))


@each_value
def test_the_variable_that_names_it(reaches_over_tls, authority, spelt):
    assert reaches_over_tls(spelt(authority.pem))


@each_form
def test_a_nodes_certificate_and_key(site, home, certificate, form):
    files = {"cert_file": certificate.pem, "key_file": certificate.key}
    tls = {key: save(home / key, form(file.read_text())).name for key, file in files.items()}
    config = write_config(home, plain_config(http={"tls": tls}))

    with site.popen(
        ["serve", "--config", config, "--listen", "127.0.0.1:0"], home, stdout=subprocess.PIPE
    ) as node:
        announcement = node.stdout.readline()
        node.terminate()
    assert b"https://" in announcement


def test_each_authority_of_a_bundle_reaches_a_sandbox_and_no_key_does(site, home):
    forms = [*FORMS.values(), lambda text: textwrap.indent(text, "  ")]
    authorities = [Authority(home, f"Authority {number}") for number in range(len(forms))]
    pieces = [
        form(one.pem.read_text() + one.key.read_text())
        for form, one in zip(forms, authorities, strict=True)
    ]
    proxy = reaching(extra_ca=str(save(home / "bundle.pem", "\n".join(pieces))))

    with egress_node(site, home, proxy, plugins={"microvm": {"accelerator": "tcg"}}) as node:
        trusted = node.api.create(egress=allowing("api.example.test")).output("cat $SSL_CERT_FILE")
    assert [one.pem.read_text() in trusted for one in authorities] == [True] * len(forms)
    assert "PRIVATE KEY" not in trusted
