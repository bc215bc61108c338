"""The real git, against git's own HTTP server, with a password that the sandbox does not have."""

import os
import random
import subprocess
from urllib.parse import urlsplit

import pytest
from harness.internet import BASIC, GIT, OPEN

IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]


def git(*arguments, **options):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"} | options.pop("env", {})
    return subprocess.check_output(["git", *IDENTITY, *arguments], env=env, **options)


def smart_http(root):
    def serve(exchange):
        body = exchange.read_body()
        if exchange.headers["Authorization"] != f"Basic {BASIC}":
            exchange.answer(401, b"", ("WWW-Authenticate", 'Basic realm="git"'))
            return

        url = urlsplit(exchange.path)
        variables = {
            "GIT_PROJECT_ROOT": str(root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": exchange.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "robot",
            "REQUEST_METHOD": exchange.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": exchange.headers.get("Content-Type", ""),
        }
        head, _, content = git("http-backend", env=variables, input=body).partition(b"\r\n\r\n")
        exchange.answer(200, content, *(line.split(": ", 1) for line in head.decode().splitlines()))

    return serve


@pytest.fixture
def remote(home, internet):
    """A bare repository with one commit, served as /project.git."""
    git("init", "-q", "-b", "main", home / "first")
    (home / "first/data").write_bytes(random.Random(1).randbytes(300_000))
    git("add", ".", cwd=home / "first")
    git("commit", "-qm", "Begin", cwd=home / "first")
    git("clone", "-q", "--bare", home / "first", home / "project.git")
    internet.secure.routes["/project.git/*"] = smart_http(home)
    return home / "project.git"


def head_of(repository):
    return git("rev-parse", "HEAD", cwd=repository, text=True)


def test_git_clones_and_pushes_with_a_basic_secret(box, internet, remote):
    box.output(["git", "clone", internet.secure.url(GIT, "/project.git"), "project"])
    assert box.output("git rev-parse HEAD", cwd="project") == head_of(remote)

    # A pack of over 1 MiB is sent in chunks.
    commit = f"git add . && git {' '.join(IDENTITY)} commit -qm More"
    box.output(f"head -c 1500K /dev/urandom >more && {commit} && git push", cwd="project")
    assert box.output("git rev-parse HEAD", cwd="project") == head_of(remote)
    assert any(request.headers["Transfer-Encoding"] for request in internet.secure.requests)


def test_the_git_api_clones_with_the_secret(box, internet, remote):
    status = box.post("git/clone", url=internet.secure.url(GIT, "/project.git"), path="api").ok()
    assert status["commit"] == head_of(remote).strip()


@pytest.mark.usefixtures("remote")
def test_the_same_server_under_another_name_gets_no_password(box, internet):
    url = internet.secure.url(OPEN, "/project.git")
    result = box.exec(["git", "ls-remote", url], env={"GIT_TERMINAL_PROMPT": "0"})
    assert "Username" in result["stderr"]
    assert [request.headers["Authorization"] for request in internet.secure.requests] == [None]
