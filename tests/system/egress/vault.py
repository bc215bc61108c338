"""A real Vault in development mode, on loopback."""

import json
import os
import secrets
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from http.client import HTTPSConnection
from urllib.parse import quote

from harness.conda import install_from_conda
from harness.waiting import PATIENCE

VERSION = "1.21.4"


def install_vault(cache):
    """The program. The first run fetches it from conda-forge."""
    return install_from_conda(f"vault={VERSION}", cache / f"vault-{VERSION}") / "bin/vault"


class Vault:
    def __init__(self, port, folder):
        self.port = port
        self.address = f"https://127.0.0.1:{port}"
        self.authority = folder / "vault-ca.pem"
        self.token = secrets.token_hex(16)

    def call(self, method, path, **body):
        trust = ssl.create_default_context(cafile=self.authority)
        connection = HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE, context=trust)
        try:
            connection.request(
                method, quote(f"/v1/{path}"), json.dumps(body), {"X-Vault-Token": self.token}
            )
            response = connection.getresponse()
            reply = response.read()
        finally:
            connection.close()
        assert response.status in (200, 204), reply
        return json.loads(reply or "{}")

    def put(self, path, **fields):
        self.call("POST", f"secret/data/{path}", data=fields)

    def token_for(self, path):
        """One that can read only that."""
        rule = f'path "secret/data/{path}" {{ capabilities = ["read"] }}'
        self.call("PUT", "sys/policies/acl/reader", policy=rule)
        return self.call("POST", "auth/token/create", policies=["reader"])["auth"]["client_token"]


def free_pair_of_ports():
    """The first. Vault takes the next one too, for its cluster."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first, suppress(OSError):
            port = first.getsockname()[1]
            socket.create_server(("127.0.0.1", port + 1)).close()
            return port


@contextmanager
def running_vault(program, folder):
    vault = Vault(free_pair_of_ports(), folder)

    # It gets none of our variables, and so no proxy, session bus or cloud account.
    env = {"HOME": str(folder), "TMPDIR": str(folder), "PATH": os.defpath}
    env |= {"VAULT_DEV_ROOT_TOKEN_ID": vault.token, "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    command = [program, "server", "-dev-tls", "-dev-no-store-token", "-log-level=error"]
    command += [f"-dev-tls-cert-dir={folder}", f"-dev-listen-address=127.0.0.1:{vault.port}"]

    with subprocess.Popen(command, env=env, cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            assert any(line.startswith(b"Root Token") for line in process.stdout)
            yield vault
        finally:
            process.terminate()
            process.communicate(timeout=PATIENCE)
