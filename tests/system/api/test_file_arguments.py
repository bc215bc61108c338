"""Every operation on files refuses a bad path, query or id alike."""

import pytest
from harness.api import Sandbox
from harness.archives import pack

OPERATIONS = {
    "read": lambda box, path: box.get(path),
    "write": lambda box, path: box.put(path, b""),
    "remove": lambda box, path: box.delete("files", path=path),
    "stat": lambda box, path: box.query("files/stat", path=path),
    "list": lambda box, path: box.query("files/list", path=path),
    "mkdir": lambda box, path: box.post("files/mkdir", path=path),
    "move from": lambda box, path: box.post("files/move", **{"from": path, "to": "new"}),
    "move to": lambda box, path: box.post("files/move", **{"from": "/etc/issue", "to": path}),
    "push": lambda box, path: box.push(path, pack()),
    "pull": lambda box, path: box.pull(path),
    "measure": lambda box, path: box.query("tree/size", path=path),
    "search": lambda box, path: box.post("search", path=path, pattern="a"),
    "replace": lambda box, path: box.post("replace", path=path, pattern="a", replacement="b"),
    "watch": lambda box, path: box.query("watch", path=path),
    "git": lambda box, path: box.query("git/status", path=path),
}


@pytest.fixture(params=OPERATIONS)
def operate(request):
    return OPERATIONS[request.param]


def test_a_path_that_cannot_be_one_is_refused_with_the_cause(box, operate):
    assert "empty" in operate(box, "").refused(400, "invalid_argument")
    assert "NUL" in operate(box, "a\0b").refused(400, "invalid_argument")
    assert "4095" in operate(box, "a/" * 2048).refused(413, "too_large")


@pytest.mark.parametrize("name", [name for name in OPERATIONS if name != "git"])
def test_a_name_that_is_too_long_is_refused_with_the_cause(box, name):
    assert "too long" in OPERATIONS[name](box, "x" * 256).refused(400, "invalid_argument")


def test_an_unknown_sandbox_is_not_found(api, operate):
    assert "nothing" in operate(Sandbox(api, {"id": "nothing"}), "file").refused(404, "not_found")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("", "add ?path="),
        ("pth=a", 'did you mean "path"'),
        ("path=a&path=b", "more than once"),
        ("path=%FF", "UTF-8"),
        ("path=a&follow=yes", "true or false"),
    ],
)
def test_a_bad_query_is_refused_with_the_cause(api, box, query, words):
    reply = api.request("GET", f"{box.path}/files/stat?{query}")
    assert words in reply.refused(400, "invalid_argument")
