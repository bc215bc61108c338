"""Debian's docker-registry, on a free loopback port."""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import oci
from harness.waiting import PATIENCE, eventually

USER, PASSWORD = "robot", "open sesame"

# The registry takes only bcrypt, which Python's library cannot make.
PASSWORD_HASH = "$2b$04$CT/5JAe7TbpmNc9bV1AnFu3m8WLky9MLtcXKF2Miv0xYg1622jfDu"


def unpacked_package(name, site):
    """The files of a Debian package, kept beside the cache. Installing one may start a service."""
    place = site.cache.parent / "debian" / name
    if not place.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=place.parent) as draft:
            subprocess.run(["apt-get", "-qq", "download", name], cwd=draft, check=True)
            (package,) = Path(draft).glob("*.deb")
            subprocess.run(["dpkg-deb", "-x", package, "files"], cwd=draft, check=True)
            Path(draft, "files").rename(place)
    return place


class Registry:
    """`host` has its port. One that is `private` wants USER and PASSWORD."""

    def __init__(self, site, folder, private=False):
        self.program = unpacked_package("docker-registry", site) / "usr/bin/docker-registry"
        self.folder = folder
        self.private = private
        self.process = None
        self.host = None

    def __enter__(self):
        self.folder.mkdir()
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(self.folder / "storage")}},
            "http": {"addr": "127.0.0.1:0"},
        }
        if self.private:
            (self.folder / "htpasswd").write_text(f"{USER}:{PASSWORD_HASH}\n")
            config["auth"] = {"htpasswd": {"realm": "tests", "path": str(self.folder / "htpasswd")}}
        (self.folder / "config.yml").write_text(json.dumps(config))

        # It takes any variable that starts with REGISTRY_ for a setting.
        command = [self.program, "serve", self.folder / "config.yml"]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, env={}, stdout=log, stderr=log)
        self.host = eventually(self.announced_host)[1]
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait(PATIENCE)

    def announced_host(self):
        assert self.process.poll() is None, self.log()
        return re.search(r'listening on ([\d.:]+)"', self.log())

    def log(self):
        return (self.folder / "log").read_text()

    def push(self, name, image):
        """Takes PATH:TAG and an image or index of harness.oci. Returns the whole reference."""
        source = oci.as_folder(oci.layout(image), self.folder / "layout")
        command = ["skopeo", "copy", "--quiet", "--all", "--preserve-digests"]
        command += ["--dest-tls-verify=false", f"--dest-creds={USER}:{PASSWORD}"]
        command += [f"oci:{source}:latest", f"docker://{self.host}/{name}"]
        subprocess.run(command, env=os.environ | {"HOME": self.folder}, check=True)
        shutil.rmtree(source)
        return f"{self.host}/{name}"

    def downloads(self, blob):
        """How often it has been asked for this content."""
        return len(re.findall(rf'"GET /v2/\S+/blobs/{oci.digest_of(blob)} ', self.log()))

    def blob_file(self, blob):
        name = oci.digest_of(blob).removeprefix("sha256:")
        return self.folder / f"storage/docker/registry/v2/blobs/sha256/{name[:2]}/{name}/data"

    def log_in(self, home, password=PASSWORD):
        """Leaves in `home` what `docker login` would."""
        entry = {"auth": base64.b64encode(f"{USER}:{password}".encode()).decode()}
        (home / ".docker").mkdir(exist_ok=True)
        (home / ".docker/config.json").write_text(json.dumps({"auths": {self.host: entry}}))
