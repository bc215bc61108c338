"""Turns the schemas of the API's replies into dataclasses."""

import functools
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Schema = dict[str, Any]

PYTHON_TOOLS = "api/tools/python.json"

# The SDK takes these apart, and hands on only what they hold.
ENVELOPES = {
    *("Checkpoints", "Deleted", "ExecEvent", "Failure", "ImageList", "LanguageServers"),
    *("Listing", "PoolStatuses", "ProcessEvent", "Processes", "SandboxPage", "Templates"),
    *("Tenants", "Tools", "Volumes"),
}

# Callers write these, so they are dicts. Each is the same in a reply, and so can be sent back.
DICTS = {"Child", "Egress", "EgressRule", "PoolConfig", "VolumeUse"}

# These belong to requests alone, so no reply leads to them.
ARGUMENTS = [
    "interfaces/git.json#/$defs/GitPullStrategy",
    "interfaces/pool.json#/$defs/PoolConfig",
    "interfaces/sandboxes.json#/$defs/Child",
]

# The plain names belong to handles, or to Python.
RENAMED = {"Exception": "CellException", "Process": "ProcessRecord", "Sandbox": "SandboxRecord"}

# A tool's files and images come beside its structured result. Here they are part of it.
WITH_CONTENT = {"CellResult", "ScriptResult"}
CONTENT = {
    "type": "array",
    "items": {"$ref": "../interfaces/tools.json#/$defs/Content"},
    "description": "What a model would be shown: the text, and the images and files.",
}

SECRETS = {("Sandbox", "token"), ("Preview", "url")}
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}

PREAMBLE = '''"""What a node replies, and the dicts that requests take.

A newer node may send fields that are not here, which are dropped, and values that a `Literal` does
not list, which are kept.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypedDict
'''


@functools.cache
def load(file: Path) -> Schema:
    parse = yaml.safe_load if file.suffix == ".yaml" else json.loads
    document: Schema = parse(file.read_text())
    return document


def resolve(reference: str, origin: Path) -> tuple[Schema, Path]:
    name, _, pointer = reference.partition("#/")
    file = (origin.parent / name).resolve() if name else origin
    return functools.reduce(lambda node, key: node[key], pointer.split("/"), load(file)), file


def docstring(schema: Schema) -> list[str]:
    if "description" not in schema:
        return []
    lines = textwrap.wrap(schema["description"].replace("\\", "\\\\"), width=90)
    return ['    """' + "\n    ".join(lines) + '"""']


class Module:
    """Collects definitions, each after those that it needs."""

    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}

    def annotation(self, schema: Schema, file: Path) -> str:
        if "$ref" in schema:
            return self.define(schema["$ref"], file)
        if "enum" in schema:
            return f"Literal{schema['enum']}"

        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        return " | ".join(self._plain(kind, schema, file) for kind in kinds)

    def _plain(self, kind: str, schema: Schema, file: Path) -> str:
        if kind == "array":
            return f"list[{self.annotation(schema['items'], file)}]"
        if kind == "object":
            values = schema.get("additionalProperties")
            return f"dict[str, {self.annotation(values, file) if values else 'Any'}]"
        if kind == "string" and schema.get("format") == "date-time":
            return "datetime"
        return SCALARS[kind]

    def define(self, reference: str, origin: Path) -> str:
        schema, file = resolve(reference, origin)
        title = reference.rpartition("/")[2]
        name = RENAMED.get(title, title)

        if title in ENVELOPES:
            for member in schema["properties"].values():
                self.annotation(member, file)
        elif "properties" not in schema:
            alias = f"{name} = {self.annotation(schema, file)}"
            self.definitions[name] = "\n".join([alias, *map(str.lstrip, docstring(schema))])
        elif title in DICTS:
            self.definitions[name] = "\n".join(self._dict(name, schema, file))
        else:
            self.definitions[name] = "\n".join(self._dataclass(title, schema, file))
        return name

    def _dict(self, name: str, schema: Schema, file: Path) -> Iterator[str]:
        required = schema.get("required", [])
        members = {
            key: "\n".join([f"    {key}: {self.annotation(member, file)}", *docstring(member)])
            for key, member in schema["properties"].items()
        }

        # Python 3.10 has no NotRequired.
        base = f"_{name}" if required else "TypedDict"
        if required:
            yield f"class {base}(TypedDict):"
            yield from (members.pop(key) for key in required)

        yield f"class {name}({base}, total=False):"
        yield from docstring(schema)
        yield from members.values()

    def _dataclass(self, title: str, schema: Schema, file: Path) -> Iterator[str]:
        yield "@dataclass(frozen=True, slots=True, kw_only=True)"
        yield f"class {RENAMED.get(title, title)}:"
        yield from docstring(schema)

        members = schema["properties"] | ({"content": CONTENT} if title in WITH_CONTENT else {})
        for key, member in members.items():
            annotation = self.annotation(member, file)
            if annotation in ENVELOPES:
                continue

            required, secret = key in schema.get("required", []), (title, key) in SECRETS
            yield f"    {key}: {declaration(annotation, member, required=required, secret=secret)}"
            yield from docstring(member)


def declaration(annotation: str, schema: Schema, *, required: bool, secret: bool) -> str:
    if annotation.startswith(("list[", "dict[")):
        return f"{annotation} = field(default_factory={annotation.partition('[')[0]})"
    if required and not annotation.endswith("None"):
        return f"{annotation} = field(repr=False)" if secret else annotation

    default = schema.get("default")
    if default is None and not annotation.endswith("None"):
        annotation += " | None"
    return f"{annotation} = " + (f"field({default=}, repr=False)" if secret else repr(default))


def reply_references(api: Path) -> Iterator[str]:
    for route in load(api)["paths"].values():
        operations = [operation for key, operation in route.items() if key != "parameters"]
        for operation in operations:
            for status, reply in operation["responses"].items():
                if "$ref" in reply:
                    reply, _ = resolve(reply["$ref"], api)
                for body in reply.get("content", {}).values():
                    if status.startswith("2") and "$ref" in body.get("schema", {}):
                        yield body["schema"]["$ref"]


def render(repo: Path) -> str:
    module = Module()
    api, tools = repo / "api/openapi.yaml", repo / PYTHON_TOOLS

    for reference in [*reply_references(api), *ARGUMENTS]:
        module.define(reference, api)
    for tool in load(tools)["tools"].values():
        module.define(tool["output_schema"]["$ref"], tools)
    return "\n\n".join([PREAMBLE, *module.definitions.values()]) + "\n"
