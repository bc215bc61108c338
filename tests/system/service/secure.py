"""Clients of a node that speaks TLS. They dial loopback, whatever name they expect."""

import http.client
import shutil
import ssl
from contextlib import closing
from urllib.parse import urlsplit

from harness.api import Api
from harness.previews import Visitor, try_preview
from harness.upgrades import dial
from harness.waiting import PATIENCE
from service.support import Service
from websockets.sync.client import connect

NODE_NAME = "127.0.0.1"
PREVIEW_NAME = "previews.example.test"


def put_in_place(certificate, folder, stem="node"):
    """Returns the settings that name the copies, which are relative to the config."""
    for suffix, source in (("crt", certificate.pem), ("key", certificate.key)):
        shutil.copy(source, folder / "new")
        (folder / "new").replace(folder / f"{stem}.{suffix}")
    return {"cert_file": f"{stem}.crt", "key_file": f"{stem}.key"}


def shake_hands(trust, port, name):
    return trust.wrap_socket(dial(port), server_hostname=name)


class SecureApi(Api):
    def __init__(self, url, token, trust):
        super().__init__(url, token)
        self.trust = trust
        self.port = urlsplit(url).port

    def connect(self):
        return http.client.HTTPSConnection(
            NODE_NAME, self.port, timeout=PATIENCE, context=self.trust
        )

    def websocket(self, path):
        options = {"sock": dial(self.port), "ssl": self.trust, "max_size": None}
        return connect(f"wss://{NODE_NAME}{path}", additional_headers=self.headers(), **options)

    def certificate(self):
        """The one that a new connection is shown."""
        with shake_hands(self.trust, self.port, NODE_NAME) as peer:
            return peer.getpeercert(binary_form=True)


class SecureVisitor(Visitor):
    """Of a new preview, whose certificate must be for `name`."""

    def __init__(self, box, port, name):
        record = try_preview(box, port=port).ok(201)
        address = urlsplit(record["url"])
        super().__init__(address.netloc, address.port, record)
        self.trust = box.api.trust
        self.name = name

    def connect(self):
        connection = http.client.HTTPConnection(self.host)
        connection.sock = shake_hands(self.trust, self.port, self.name)
        return closing(connection)

    def websocket(self, path):
        options = {"sock": dial(self.port), "ssl": self.trust, "server_hostname": self.name}
        return connect(f"wss://{self.host}{path}", **options)


class SecureService(Service):
    def __init__(self, site, home, config, authority):
        super().__init__(site, home, config)
        self.authority = authority

    def start(self):
        super().start()
        trust = ssl.create_default_context(cafile=self.authority.pem)
        self.api = SecureApi(self.api.url, self.api.token, trust)

    def client_env(self):
        return super().client_env() | {"CLOCHE_CA_FILE": self.authority.pem}
