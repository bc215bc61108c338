"""A node with tenants, whose config a test can change while it runs."""

import copy
import hashlib
import itertools
import json
import secrets

from harness.machines import plain_config
from harness.node import Node

MEMORY_MB = 128
DISK_MB = 64

# The usual shape, of which the cache has a golden snapshot.
MICROVM = {"backend": "microvm", "memory_mb": 1024, "disk_mb": 10240}

SALT = secrets.token_hex(8)
NEW_NAMES = (f"team-{number}" for number in itertools.count())


def token_of(name):
    return f"{name}-{SALT}"


def digest_of(token):
    return hashlib.sha256(token.encode()).hexdigest()


def tenant(name, **settings):
    """Its entry in a config."""
    return {"name": name, "token_sha256": digest_of(token_of(name)), **settings}


def service_config(**plugins):
    """It has small sandboxes, and the tenants red and blue, without quotas."""
    config = plain_config(**{"python": {"warm": 0}, **plugins})
    config["defaults"] |= {"memory_mb": MEMORY_MB, "disk_mb": DISK_MB}
    return config | {"tenants": [tenant("red"), tenant("blue")]}


class Service(Node):
    def __init__(self, site, home, config, env=None):
        super().__init__(site, home, copy.deepcopy(config), env)
        self.config_file = home / "config.json"

    def client(self, token):
        client = copy.copy(self.api)
        client.token = token
        return client

    def tenant(self, name):
        """A client with its token, and its `name`."""
        client = self.client(token_of(name))
        client.name = name
        return client

    def save(self):
        self.config_file.write_text(json.dumps(self.config))

    def try_reload(self):
        """Of the file as it is."""
        return self.api.request("POST", "/v1/reload")

    def reload(self, **changes):
        """Saves `config` first. Returns what needs a restart."""
        self.config |= changes
        self.save()
        return self.try_reload().ok()["needs_restart"]

    def enrol(self, name=None, **settings):
        """Adds a tenant, or replaces its settings. Returns its client."""
        name = name or next(NEW_NAMES)
        self.reload(tenants=[*self._tenants_but(name), tenant(name, **settings)])
        return self.tenant(name)

    def dismiss(self, name):
        self.reload(tenants=self._tenants_but(name))

    def status(self):
        (own,) = self.api.request("GET", "/v1/nodes").ok()["nodes"]
        return own

    def pools(self):
        return self.api.request("GET", "/v1/pools").ok()["pools"]

    def stock(self):
        """Of each pool, how many are warm and how many are to be."""
        return [(pool["warm"], pool["target"]) for pool in self.pools()]

    def cli_as(self, client, *arguments):
        return self.site.run(arguments, self.home, self.env_for(client))

    def env_for(self, client):
        return self.client_env() | {"CLOCHE_TOKEN": client.token}

    def clear(self):
        """Deletes all that anybody has."""
        for kind in ("sandboxes", "checkpoints"):
            for record in self.api.all(kind):
                self.api.delete(kind, record["id"])
        for kind in ("templates", "volumes"):
            for record in self.api.all(kind):
                key = "/".join(filter(None, [record.get("tenant"), record["name"]]))
                self.api.delete(kind, key).ok(204)

    def _tenants_but(self, name):
        return [one for one in self.config["tenants"] if one["name"] != name]


def holdings(client):
    """Of the tenant whose token it has."""
    (own,) = client.request("GET", "/v1/tenants").ok()["tenants"]
    return own["holdings"]


def over_quota(reply):
    """Checks the refusal, and returns its message."""
    message = reply.refused(429, "quota_exceeded")
    assert int(reply.headers["Retry-After"]) >= 1
    return message


def no_room(reply):
    """The same for a full node."""
    message = reply.refused(503, "no_capacity")
    assert int(reply.headers["Retry-After"]) >= 1
    return message


def printed(result):
    """The stdout of a `cloche` that must have succeeded."""
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()
