"""What a node checks before it serves."""

import socket
import sqlite3
from contextlib import closing

import pytest
from harness.machines import plain_config, plain_node, refusal_to_serve, write_config

# What version 1 wrote. Every later version must read it, so never change this.
VERSION_1 = """
CREATE TABLE sandboxes (row INTEGER PRIMARY KEY, record TEXT NOT NULL);
PRAGMA user_version = 1;
INSERT INTO sandboxes VALUES (1, '{
  "id": "old", "state": "running", "isolation": "namespace", "unenforced": [],
  "shape": {"backend": "namespace", "image": "base", "cpus": 1, "memory_mb": 1024, "disk_mb": 64},
  "env": {"A": "b"}, "labels": {"team": "red"}, "created_ms": 1700000000000,
  "idempotency_key": "key", "spec_digest": "00",
  "machine": {
    "id": "old", "backend": "namespace", "handle": "gone", "isolation": "namespace",
    "channel": {"transport": "unix", "address": "gone/guest.sock"}, "source": "cold",
    "image_digest": "sha256:00", "image_config": {"env": {}, "workdir": "/work", "user": ""},
    "disk": "disk", "disk_mb": 64}}');
INSERT INTO sandboxes VALUES (2, '{
  "id": "older", "state": "expired", "isolation": "kvm",
  "shape": {"backend": "microvm", "image": "base", "cpus": 1, "memory_mb": 1024, "disk_mb": 64},
  "created_ms": 1700000000000, "expires_ms": 1700000001500}');
"""

# What version 2 added, under the same rule.
VERSION_2 = """
CREATE TABLE documents (kind TEXT, key TEXT, record TEXT NOT NULL, PRIMARY KEY (kind, key));
PRAGMA user_version = 2;
INSERT INTO sandboxes VALUES (3, '{
  "id": "asleep", "state": "hibernated", "isolation": "kvm", "created_ms": 1700000000000,
  "shape": {"backend": "microvm", "image": "base", "cpus": 1, "memory_mb": 1024, "disk_mb": 64},
  "volumes": [{"name": "results", "path": "/data", "read_only": false}],
  "lineage": {"parent_id": "old", "checkpoint_id": "saved", "last_checkpoint": "saved"},
  "idle": {"hibernate_after_seconds": 60, "archive_after_seconds": 0},
  "hibernation": {"snapshot": "gone", "since_ms": 1700000002000, "lease_left_ms": 1000},
  "machine": {
    "id": "asleep", "backend": "microvm", "handle": "gone", "isolation": "kvm",
    "channel": {"transport": "serial", "address": "gone/serial.sock"}, "source": "clone",
    "image_digest": "sha256:00", "image_config": {"env": {}, "workdir": "/work", "user": ""},
    "disk": "disk", "disk_mb": 64}}');
INSERT INTO documents VALUES ('checkpoint', 'saved', '{
  "id": "saved", "name": "first", "contents": "memory", "sandbox_id": "old",
  "shape": {"backend": "microvm", "image": "base", "cpus": 1, "memory_mb": 1024, "disk_mb": 64},
  "image_digest": "sha256:00", "env": {"A": "b"}, "labels": {"team": "red"},
  "size_bytes": 4096, "created_ms": 1700000000000}');
INSERT INTO documents VALUES ('template', 'worker', '{
  "id": "promoted", "name": "worker", "contents": "disk", "sandbox_id": "old",
  "parent_id": "saved", "image_digest": "sha256:00", "size_bytes": 4096,
  "created_ms": 1700000000000,
  "shape": {"backend": "microvm", "image": "base", "cpus": 1, "memory_mb": 1024, "disk_mb": 64}}');
INSERT INTO documents VALUES ('stored', 'saved', '{}');
INSERT INTO documents VALUES ('volume', 'results', '{
  "id": "disk", "name": "results", "size_mb": 32, "size_was_asked": true,
  "created_ms": 1700000000000, "forms": ["microvm"], "unclean": true}');
"""


def write_database(home, script):
    (home / "data").mkdir()
    with closing(sqlite3.connect(home / "data/state.db")) as database:
        database.executescript(script)


@pytest.fixture
def config(home):
    return write_config(home, plain_config())


def test_a_database_of_version_1_opens(site, home):
    write_database(home, VERSION_1)
    with plain_node(site, home) as node:
        node.api.create().checkpoint()
        node.api.request("GET", "/v1/sandboxes/old").refused(410, "sandbox_lost")
        older = node.api.request("GET", "/v1/sandboxes/older")
        assert "2023-11-14T22:13:21.500Z" in older.refused(410, "sandbox_expired")


def test_a_database_of_version_2_opens(site, home):
    write_database(home, VERSION_1 + VERSION_2)
    with plain_node(site, home) as node:
        asleep = node.api.get("sandboxes", "asleep").ok()
        assert (asleep["state"], asleep["checkpoint_id"]) == ("hibernated", "saved")
        assert node.api.get("checkpoints", "first").ok()["labels"] == {"team": "red"}
        assert node.api.get("templates", "worker").ok()["parent_id"] == "saved"
        assert node.api.get("volumes", "results").ok()["writer"] == "asleep"


def test_a_newer_database_is_refused(site, home, config):
    write_database(home, "PRAGMA user_version = 999")
    message = refusal_to_serve(site, home, config)
    assert "schema version 999" in message
    assert "upgrade Cloche" in message


def test_a_file_that_is_no_database_is_named(site, home, config):
    (site.own(home / "data") / "state.db").write_bytes(b"garbage" * 1000)
    assert "state.db: file is not a database" in refusal_to_serve(site, home, config)


def test_an_unreadable_record_is_traced_to_the_database(site, home, config):
    write_database(home, VERSION_1 + "INSERT INTO sandboxes VALUES (3, '{}')")
    assert "state.db" in refusal_to_serve(site, home, config)


def test_a_second_node_on_one_data_folder_is_refused_and_harms_nothing(site, home):
    with plain_node(site, home) as node:
        box = node.api.create()
        message = refusal_to_serve(site, home, home / "config.json")

        assert f"another node is using {node.data_dir}" in message
        assert "--data-dir" in message
        assert box.output("echo here") == "here\n"
        assert (node.data_dir / "node.json").exists()


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_listening_beyond_loopback_needs_the_setting(site, home, config, address):
    assert "plugins.http.allow_remote_plaintext" in refusal_to_serve(site, home, config, address)


def test_a_port_that_is_taken_is_named(site, home, config):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"{address}: Address already in use" in refusal_to_serve(site, home, config, address)


@pytest.mark.parametrize("address", ["7070", "127.0.0.1", "127.0.0.1:70000"])
def test_a_malformed_address_is_shown_the_right_form(site, home, config, address):
    assert "is not HOST:PORT" in refusal_to_serve(site, home, config, address)
