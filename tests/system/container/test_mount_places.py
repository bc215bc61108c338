"""An engine mounts before the guest starts, so neither may harm what the other has put there."""

import subprocess

import pytest
from container.support import engine_config
from harness.machines import write_config
from harness.snapshots import cleared, using  # noqa: F401

pytestmark = pytest.mark.usefixtures("engine", "cleared")


# In the image, /lib and /var/run are links.
@pytest.mark.parametrize(
    "place", ["/.cloche", "/etc", "/etc/resolv.conf", "/etc/ssl/certs", "/lib/data", "/var/run"]
)
def test_a_place_that_the_guest_needs_or_that_a_link_leads_to_is_refused(node, place):
    node.api.create_volume("data")
    reply = node.api.try_create(volumes=[using("data", place)])
    assert f'cannot mount at "{place}"' in reply.refused(422, "unsupported")


def test_restoring_a_deletion_spares_a_volume_below_it(node, box):
    node.api.create_volume("data")
    with node.api.create(volumes=[using("data")]) as writer:
        writer.output("echo precious >/data/note")
    box.output("rm -r /usr/local")

    volumes = [using("data", "/usr/local/data")]
    branch = node.api.create(checkpoint=box.checkpoint()["id"], volumes=volumes)
    assert branch.output("cd /usr/local; ls; cat data/note") == "data\nprecious\n"


def test_a_hard_link_whose_content_a_volume_would_cover_is_refused(node, box):
    node.api.create_volume("data")
    box.output("mkdir /a; echo text >/a/file; ln /a/file /work/link")

    reply = node.api.try_create(checkpoint=box.checkpoint()["id"], volumes=[using("data", "/a")])
    assert "hard link" in reply.refused(409, "conflict")


def test_a_read_only_mount_has_no_writable_file_system_below_it(site, home, engine):
    below = home / "shared/below"
    below.mkdir(parents=True)
    config = write_config(home, engine_config(engine.socket))
    line = "touch /mnt/below/new 2>&1 | grep -c Read-only"

    # The engine must see it, so it cannot be in a namespace of the node's own.
    subprocess.run(["mount", "-t", "tmpfs", "none", below], check=True)
    try:
        mount = f"{below.parent}:/mnt:ro"
        result = site.run(
            ["run", "--config", config, "--mount", mount, "--", "sh", "-c", line], home
        )
        assert (result.stdout, list(below.iterdir())) == (b"1\n", []), result
    finally:
        subprocess.run(["umount", below], check=True)
