"""A sandbox trusts the authorities of its image and of the host."""

import re
from collections import Counter

import pytest
from harness.machines import plain_config
from harness.node import Node
from harness.origins import Authority


def authorities_in(pem):
    return Counter(re.findall(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", pem))


def trusted_by(box):
    return authorities_in(box.output(["cat", "/etc/ssl/certs/ca-certificates.crt"]))


@pytest.mark.parametrize("backend", ["namespace", "microvm"])
def test_it_gets_the_hosts_that_it_lacks_and_each_only_once(site, home, backend):
    roots = home / "roots.pem"
    roots.write_text("")
    env = {"SSL_CERT_FILE": str(roots)}
    with Node(site, home, plain_config(), env) as node, node.api.create(backend=backend) as box:
        usual = trusted_by(box)
    assert len(usual) > 100

    (new,) = authorities_in(Authority(home).pem.read_text())
    roots.write_text(f"{next(iter(usual))}\n{new}\n")
    with Node(site, home, plain_config(), env) as node, node.api.create(backend=backend) as box:
        assert trusted_by(box) == usual + Counter([new])
