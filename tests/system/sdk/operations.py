"""The operations of api/openapi.yaml, and the schemas of what they take and give."""

import functools
import re
from dataclasses import dataclass

import yaml
from harness.site import REPO

# No SDK offers these.
LEFT_OUT = {"probeHealth", "getOpenApi", "postMcpMessage", "openMcpStream", "endMcpSession"}

# An SDK gives the list that is under this name, and not the reply around it.
LISTS = {
    "listSandboxes": "sandboxes",
    "deleteSandboxes": "deleted",
    "listCheckpoints": "checkpoints",
    "listTemplates": "templates",
    "listVolumes": "volumes",
    "listImages": "images",
    "listTenants": "tenants",
    "listPools": "pools",
    "setPools": "pools",
    "listTools": "tools",
    "listProcesses": "processes",
    "listFiles": "entries",
    "listLanguageServers": "language_servers",
}


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    parameters: list
    body: dict | None  # The schema, if the body is JSON. So is the next.
    reply: dict | None
    status: int

    def schemas(self, place):
        """Those of its parameters in the "path" or the "query", by name."""
        return {one["name"]: one["schema"] for one in self.parameters if one["in"] == place}

    def matches(self, method, path):
        return method == self.method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", self.path), path)

    def result(self, reply):
        """What an SDK makes of its JSON reply."""
        return reply.get(LISTS[self.name]) if self.name in LISTS else reply


@functools.cache
def load(file):
    return yaml.load(file.read_text(), yaml.CSafeLoader)


def expand(value, file):
    """Puts what each `$ref` names in its place."""
    if isinstance(value, list):
        return [expand(item, file) for item in value]
    if not isinstance(value, dict):
        return value

    expanded = {name: expand(inner, file) for name, inner in value.items() if name != "$ref"}
    if "$ref" not in value:
        return expanded

    name, _, pointer = value["$ref"].partition("#/")
    source = file.parent / name if name else file
    target = functools.reduce(dict.get, pointer.split("/"), load(source))
    return expand(target, source) | expanded


def json_schema(message):
    return message.get("content", {}).get("application/json", {}).get("schema")


def read_operations(file):
    for path, item in expand(load(file)["paths"], file).items():
        shared = item.pop("parameters", [])
        for method, entry in item.items():
            if entry["operationId"] in LEFT_OUT:
                continue

            status, response = next(iter(entry["responses"].items()))
            yield Operation(
                name=entry["operationId"],
                method=method.upper(),
                path=path,
                parameters=shared + entry.get("parameters", []),
                body=json_schema(entry.get("requestBody", {})),
                reply=json_schema(response),
                status=int(status),
            )


OPERATIONS = {one.name: one for one in read_operations(REPO / "api/openapi.yaml")}
