"""The real psql, which knows of no proxy and starts its TLS in mid-stream."""

import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness.host_programs import lend_program
from harness.internet import DENIED, OPEN
from harness.users import IS_ROOT
from harness.waiting import PATIENCE

PROGRAMS = max(
    (path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None
)

pytestmark = pytest.mark.skipif(not PROGRAMS, reason="the host has no PostgreSQL server")


@pytest.fixture(scope="module")
def postgres_port(scratch, authority):
    folder = scratch / "postgres"
    folder.mkdir()
    certificate = authority.issue(OPEN)
    pem, key = (shutil.copy(path, folder) for path in (certificate.pem, certificate.key))

    # PostgreSQL refuses to run as root, or as a user who has no account.
    as_user = {"cwd": folder, **({"user": "nobody"} if IS_ROOT else {})}
    for path in (folder, pem, key) if IS_ROOT else ():
        shutil.chown(path, "nobody")
    initdb = [
        PROGRAMS / "initdb",
        "--no-sync",
        "--no-locale",
        "-A",
        "trust",
        "-U",
        "tester",
        "data",
    ]
    subprocess.run(initdb, check=True, capture_output=True, **as_user)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [PROGRAMS / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    command += ["--ssl=on", f"--ssl_cert_file={pem}", f"--ssl_key_file={key}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **as_user) as server:
        try:
            assert any("ready to accept" in line for line in server.stderr)
            yield port
        finally:
            server.send_signal(signal.SIGINT)
            server.wait(PATIENCE)


def test_psql_reaches_an_allowed_database_and_no_other(box, postgres_port):
    psql = [*lend_program(box, PROGRAMS / "psql"), "-At", "-U", "tester", "-p", str(postgres_port)]
    query = ["-d", "postgres", "-c", "SELECT 6 * 7, ssl FROM pg_stat_ssl"]
    verified = {"PGSSLMODE": "verify-full", "PGSSLROOTCERT": "/etc/ssl/certs/ca-certificates.crt"}
    assert box.output([*psql, "-h", OPEN, *query], env=verified) == "42|t\n"
    assert box.exec([*psql, "-h", DENIED, *query])["exit_code"] == 2
