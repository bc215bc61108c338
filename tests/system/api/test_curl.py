"""The API is usable with curl alone."""

import base64
import json
import os
import subprocess

from harness.waiting import PATIENCE


def curl(api, path, *options, stdin=b""):
    argv = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", "--oauth2-bearer", api.token]
    return subprocess.run(
        [*argv, *options, api.url + path], input=stdin, capture_output=True, timeout=PATIENCE
    )


def test_a_sandboxes_whole_life(api):
    path = "/v1/sandboxes/" + json.loads(curl(api, "/v1/sandboxes", "-X", "POST").stdout)["id"]
    result = curl(api, f"{path}/exec", "-d", '{"command": "echo $((6 * 7))"}')
    assert json.loads(result.stdout)["stdout"] == "42\n"

    assert curl(api, path, "-X", "DELETE").returncode == 0
    assert json.loads(curl(api, path).stdout)["error"]["code"] == "not_found"


def test_an_upload_is_invited_with_100_continue_and_comes_back_exact(api, box):
    content = os.urandom(3 << 20)
    upload = curl(api, box.file_route("blob"), "-v", "-T", "-", stdin=content)

    assert b"< HTTP/1.1 100 Continue" in upload.stderr
    assert json.loads(upload.stdout) == {"size": len(content)}
    assert curl(api, box.file_route("blob")).stdout == content


def test_streaming_exec_carries_exact_bytes_both_ways(api, box):
    content = os.urandom(3 << 20)
    body = b'{"command": "cat; exit 3"}\n' + content
    result = curl(api, f"{box.path}/exec/stream", "-N", "-X", "POST", "-T", "-", stdin=body)

    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert b"".join(base64.b64decode(event.get("stdout", "")) for event in events) == content
    assert events[-1]["result"]["exit_code"] == 3
