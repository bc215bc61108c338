"""Hooks that schemathesis loads, to keep its requests harmless and make some of them succeed.

Each operation gets a furnished sandbox of its own, which it may wreck or delete. The status of each
reply is appended to the file that REPLIES names.
"""

import itertools
import os
import shlex
from pathlib import Path

import schemathesis
from harness import oci
from harness.api import Api
from harness.archives import file, pack

API = Api(os.environ["CLOCHE_URL"], os.environ["CLOCHE_TOKEN"])

FURNITURE = """
git init -q -b main; git init -q --bare -b main /tmp/origin; git remote add origin /tmp/origin
echo text >file; git add file; git -c user.email=test@example.com commit -qm Start
git push -qu origin main; git branch old; echo more >>file
"""
HAS_A_REPOSITORY = ("git", "files")

PROGRAM = {"argv": ["true"]}
NEW_PROCESSES = {"processes": {"argv": ["cat"]}, "terminals": {"argv": ["cat"]}, "sessions": {}}
NEW_NAMES = {
    "checkpoints": lambda box: box.checkpoint()["id"],
    "templates": lambda box: box.promote(box.id)["name"],
    "volumes": lambda box: API.create_volume(box.id)["name"],
    "images": lambda box: oci.load(API, box.id, oci.marked("staged"))["name"],
}

MOST_CHILDREN = 2

# For the operations that chance would hardly get right: a query, and a body.
SOUND = {
    "createSandbox": ({}, {}),
    "forkSandbox": ({}, {}),
    "createTemplate": ({}, {"name": "new"}),
    "createVolume": ({}, {"name": "new", "size_mb": 16}),
    "importImage": ({}, {"source": oci.marked("default").digest, "name": "new"}),
    "loadImage": ({}, oci.archive(oci.marked("loaded"))),
    "createImage": ({}, {"name": "new"}),
    "pruneImages": ({"unnamed": "true"}, None),
    "setEgress": ({}, {"allow": [{"host": "example.test"}]}),
    "exec": ({}, PROGRAM),
    "execStream": ({}, b'{"argv": ["echo"]}\n'),
    "startProcess": ({}, PROGRAM),
    "readFile": ({"path": "file"}, None),
    "removeFile": ({"path": "file"}, None),
    "statFile": ({"path": "file"}, None),
    "moveFile": ({}, {"from": "file", "to": "moved"}),
    "pullTree": ({"path": "."}, None),
    "pushTree": ({"path": "tree"}, pack(file("file"))),
    "measureTree": ({"path": "."}, None),
    "searchFiles": ({}, {"pattern": "text"}),
    "replaceInFiles": ({}, {"pattern": "text", "replacement": "word"}),
    "gitClone": ({}, {"url": "/tmp/origin"}),
    "gitStatus": ({}, None),
    "gitDiff": ({}, None),
    "gitAdd": ({}, {}),
    "gitCommit": ({}, {"message": "Change", "all": True}),
    "gitListBranches": ({}, None),
    "gitCreateBranch": ({}, {"name": "new"}),
    "gitDeleteBranch": ({"name": "old"}, None),
    "gitCheckout": ({}, {"ref": "old"}),
    "gitPull": ({}, {}),
    "gitPush": ({}, {}),
    "callTool": ({}, {}),
    "postMcpMessage": ({}, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
}


class Stage:
    """The sandbox of the operation whose turn it is."""

    current = None

    def __init__(self, operation):
        self.label = operation.label
        self.turns = itertools.count()
        hibernates = id_of(operation) == "hibernateSandbox"
        self.box = API.create(backend="microvm" if hibernates else "namespace")
        self.names = {"id": self.box.id}

        if operation.tags[0] in HAS_A_REPOSITORY:
            self.box.output(FURNITURE)
        if operation.tags[0] == "tools":
            self.names["name"] = "node_info"
        if "{name}" in operation.path and operation.tags[0] in NEW_NAMES:
            self.names["name"] = NEW_NAMES[operation.tags[0]](self.box)
        if "{process_id}" in operation.path:
            kind = operation.path.split("/")[4]
            self.names["process_id"] = self.box.post(kind, **NEW_PROCESSES[kind]).ok(201)["id"]

    @classmethod
    def of(cls, operation):
        if cls.current and cls.current.label != operation.label:
            API.request("DELETE", cls.current.box.path)
            cls.current = None
        cls.current = cls.current or cls(operation)
        return cls.current


def tame(body):
    """Commands only print, remotes are folders in the sandbox, forks are few, and no VM boots.

    Images are asked of a container engine, of which the node has none, and never of a registry.
    """
    if isinstance(body.get("argv"), list) and body["argv"]:
        body["argv"] = ["echo", *body["argv"]]
    if isinstance(body.get("command"), str):
        body["command"] = f"echo {shlex.quote(body['command'])}"
    for name in ("url", "remote"):
        if isinstance(body.get(name), str):
            body[name] = f"/tmp/{body[name]}"
    if isinstance(body.get("source"), str):
        body["source"] = f"docker-daemon:{body['source']}"

    if isinstance(body.get("count"), int | float) and MOST_CHILDREN < body["count"] <= 256:
        body["count"] = MOST_CHILDREN
    if isinstance(body.get("children"), list):
        del body["children"][MOST_CHILDREN:]
    if body.get("backend") in ("auto", "microvm"):
        body["backend"] = "namespace"


@schemathesis.serializer("application/x-tar")
def as_bytes(context, value):
    return value if isinstance(value, bytes) else repr(value).encode()


def id_of(operation):
    return operation.definition.raw["operationId"]


@schemathesis.hook
def before_call(context, case, kwargs):
    stage = Stage.of(case.operation)
    case.path_parameters = {
        name: stage.names.get(name, value) for name, value in case.path_parameters.items()
    }
    if isinstance(case.body, dict):
        tame(case.body)

    if next(stage.turns) == 0 and id_of(case.operation) in SOUND:
        case.query, body = SOUND[id_of(case.operation)]
        case.headers = {}
        if body is not None:
            case.body = body
            (case.media_type,) = case.operation.definition.raw["requestBody"]["content"]


@schemathesis.hook
def after_call(context, case, response):
    operation = id_of(case.operation)
    if (operation, response.status_code) == ("createSandbox", 201):
        API.delete("sandboxes", response.json()["id"]).ok(204)
    if (operation, response.status_code) == ("forkSandbox", 201):
        for child in response.json()["sandboxes"]:
            API.delete("sandboxes", child["id"]).ok(204)

    with Path(os.environ["REPLIES"]).open("a") as replies:
        print(operation, response.status_code, file=replies)
