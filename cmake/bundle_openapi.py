"""Turns api/openapi.yaml into the one self-contained document that a node serves.

Usage: bundle_openapi.py OPENAPI_YAML OUT_JSON VERSION

The schemas that the YAML refers to describe calls between plugins. The server reads a request body
by further rules, which the bundle spells out: it refuses unknown fields, takes null for an optional
one, and gets from the path whatever the path names.
"""

import functools
import json
import re
import sys
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]


class BundleError(Exception):
    """A fault in the sources, which their author can mend."""


@functools.cache
def read_schemas(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def look_up(file: Path, pointer: str) -> Any:
    node = read_schemas(file)
    for key in pointer.split("/")[1:]:
        if key not in node:
            raise BundleError(f"{file.name} has no {pointer}")
        node = node[key]
    return node


def or_null(schema: Object) -> Object:
    if "$ref" in schema or "enum" in schema:
        notes: Object = {key: schema[key] for key in ("description", "default") if key in schema}
        rules = {key: value for key, value in schema.items() if key not in notes}
        return {"anyOf": [rules, {"type": "null"}], **notes}

    types = schema.get("type", "null")  # Without a type, null fits already.
    types = [types] if isinstance(types, str) else types
    return schema if "null" in types else {**schema, "type": [*types, "null"]}


def as_request(schema: Object, from_path: frozenset[str]) -> Object:
    required = [name for name in schema.get("required", []) if name not in from_path]
    properties = {
        name: field if name in required else or_null(field)
        for name, field in schema["properties"].items()
        if name not in from_path
    }

    result = {**schema, "properties": properties, "additionalProperties": False}
    result.pop("required", None)
    return {**result, "required": required} if required else result


class Bundle:
    """Gathers the schemas of other files under components/schemas.

    `from_path` is None outside a request body, and within one it holds the fields to drop.
    """

    def __init__(self, source: Path) -> None:
        self.source = source
        self.schemas: Object = {}
        # Where each name came from, and for the request form of a schema, the fields it lacks.
        self.origins: dict[str, tuple[Path, str, frozenset[str] | None]] = {}

    def copy(self, node: Any, base: Path, from_path: frozenset[str] | None = None) -> Any:
        """Copies a part of the file `base`, with no reference left to another file."""
        if isinstance(node, list):
            return [self.copy(item, base, from_path) for item in node]
        if not isinstance(node, dict):
            return node

        result = {key: self.copy(value, base, from_path) for key, value in node.items()}
        if "$ref" not in result:
            return result

        target, _, pointer = result["$ref"].partition("#")
        file = (base.parent / target).resolve() if target else base
        if file == self.source:
            return result

        if re.fullmatch(r"/\$defs/[^/]+", pointer):
            return {**result, "$ref": "#/components/schemas/" + self.add(file, pointer, from_path)}

        del result["$ref"]
        return {**self.copy(look_up(file, pointer), file, from_path), **result}

    def add(self, file: Path, pointer: str, from_path: frozenset[str] | None) -> str:
        """Adds one definition, unless it is there already, and returns its name."""
        name = pointer.rpartition("/")[2]
        schema = look_up(file, pointer)

        dropped = None
        if from_path is not None and "properties" in schema:
            dropped = from_path.intersection(schema["properties"])
            schema = as_request(schema, dropped)
            if self.origins.get(name) == (file, pointer, None):
                name += "Request"  # A reply has the plain form.

        origin = (file, pointer, dropped)
        if name not in self.origins:
            self.origins[name] = origin
            self.schemas[name] = self.copy(schema, file, None if from_path is None else frozenset())
        elif self.origins[name] != origin:
            other = self.origins[name][0]
            raise BundleError(f"{name} of {file.name} clashes with that of {other.name}")
        return name


def bundle(source: Path, version: str) -> Object:
    written = yaml.safe_load(source.read_text(encoding="utf-8"))
    gathered = Bundle(source)

    # Request bodies go last, so that it is known by then which schemas the replies use.
    bodies = {
        (path, verb): operation.pop("requestBody")
        for path, item in written["paths"].items()
        for verb, operation in item.items()
        if isinstance(operation, dict) and "requestBody" in operation
    }
    document: Object = gathered.copy(written, source)
    for (path, verb), body in bodies.items():
        from_path = frozenset(re.findall(r"\{(\w+)\}", path))
        document["paths"][path][verb]["requestBody"] = gathered.copy(body, source, from_path)

    schemas = document["components"].setdefault("schemas", {})
    for name, schema in sorted(gathered.schemas.items()):
        if name in schemas:
            raise BundleError(f"{source.name} has a schema of its own named {name}")
        schemas[name] = schema

    document["info"]["version"] = version
    return document


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit("usage: bundle_openapi.py OPENAPI_YAML OUT_JSON VERSION")
    source, output, version = sys.argv[1:]

    try:
        document = bundle(Path(source).resolve(), version)
        Path(output).write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")
    except (BundleError, OSError, json.JSONDecodeError, yaml.YAMLError) as error:
        sys.exit(f"{source}: {error}")


if __name__ == "__main__":
    main()
