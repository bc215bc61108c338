"""A node that serves TLS alone, and raw HTTP to it."""

import ssl
from http.client import HTTPSConnection
from urllib.parse import urlsplit

from harness.api import Api
from harness.node import Node
from harness.waiting import PATIENCE


class TlsApi(Api):
    def __init__(self, url, token, trust):
        super().__init__(url, token)
        self.trust = trust

    def connect(self):
        return HTTPSConnection(urlsplit(self.url).netloc, timeout=PATIENCE, context=self.trust)


class TlsNode(Node):
    """Its certificate is the authority's, for these names."""

    def __init__(self, site, home, config, authority, *names):
        certificate = authority.issue(*names)
        tls = {"cert_file": str(certificate.pem), "key_file": str(certificate.key)}
        super().__init__(
            site, home, config | {"plugins": config["plugins"] | {"http": {"tls": tls}}}
        )
        self.trust = ssl.create_default_context(cafile=authority.pem)

    def start(self):
        super().start()
        self.api = self.api_for(self.api.token)

    def api_for(self, token):
        return TlsApi(self.api.url, token, self.trust)
