"""A real `cloche serve` on a free loopback port."""

import json
import secrets
import select
import signal
import subprocess

from harness.api import Api
from harness.waiting import IN_RIG, PATIENCE


def settings(**plugins):
    """A config with these plugin settings, and no warm sandboxes unless they ask for some."""
    slow = {"microvm": {"probe_seconds": PATIENCE, "start_seconds": PATIENCE}} if IN_RIG else {}
    return {"plugins": {"pool": {"pools": []}, **slow, **plugins}}


class Node:
    """Leaving the `with` block deletes its sandboxes, which would outlive it, and stops it."""

    def __init__(self, site, home, config=None, env=None):
        self.site = site
        self.home = site.own(home)
        self.data_dir = home / "data"
        self.config = settings() if config is None else config
        self.env = {"CLOCHE_TOKEN": secrets.token_hex(16), **(env or {})}
        self.process = None
        self.api = None
        self.engine = None  # The Podman that it uses, if its maker has one.

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.process.poll() is not None:
            self.start()
        while sandboxes := self.api.request("GET", "/v1/sandboxes").ok()["sandboxes"]:
            for sandbox in sandboxes:
                self.api.request("DELETE", f"/v1/sandboxes/{sandbox['id']}")
        assert self.stop() == 0, self.log()

    def start(self):
        config = self.home / "config.json"
        config.write_text(json.dumps(self.config))
        config.chmod(0o644)

        arguments = ["serve", "--config", config, "--listen", "127.0.0.1:0"]
        with (self.home / "node.log").open("ab") as log:
            self.process = self.site.popen(
                arguments, self.home, self.env, stdout=subprocess.PIPE, stderr=log
            )
        with self.process.stdout as announcement:
            poll = select.poll()
            poll.register(announcement)
            if not poll.poll(PATIENCE * 1000):
                self.process.kill()
            line = announcement.readline()
        assert line, self.log()

        token = self.env["CLOCHE_TOKEN"] or (self.data_dir / "token").read_text().strip()
        urls = (one["url"] for one in json.loads(line)["endpoints"])
        self.api = Api(next(url for url in urls if not url.startswith("unix:")), token)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def log(self):
        return (self.home / "node.log").read_text(errors="replace")

    def client_env(self):
        return {"CLOCHE_URL": self.api.url, "CLOCHE_TOKEN": self.api.token}

    def cli(self, *arguments, stdin=b""):
        return self.site.run(arguments, self.home, self.client_env(), stdin)
