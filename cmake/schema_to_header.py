"""Turns a JSON Schema into a C++ header of plain structs that cloche/json.h reads and writes.

Each entry of `$defs` becomes a struct or an enum, and each entry of `methods` a typed constant for
cloche/call.h. A schema that is itself an object becomes `Config`, with its own text beside it for
the plugin's descriptor. Each entry of `tools` becomes a definition for cloche/tools. So every name,
default and bound is written once, in the schema.
"""

import argparse
import json
import re
import textwrap
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

SCALARS = {
    "string": "std::string",
    "integer": "std::int64_t",
    "number": "double",
    "boolean": "bool",
}

# Property names that C++ or its standard library has taken.
RENAMED = {
    "return": "result",
    "stdin": "input",
    "stdout": "output",
    "stderr": "error_output",
    "template": "template_name",
}


def constant(name: str) -> str:
    return "k" + "".join(word.capitalize() for word in name.replace("-", "_").split("_"))


def member_name(key: str) -> str:
    """Other people's protocols have keys such as `_meta`, `isError` and `example.com/traceId`."""
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", key.rpartition("/")[2]).lstrip("_").lower()
    name = name.replace("-", "_")
    return RENAMED.get(name, name)


def inlined(value: Any, file: Path, *, own: bool) -> Any:
    """Replaces each `$ref` to another file with what it names, and with `own` the others too."""
    if isinstance(value, list):
        return [inlined(item, file, own=own) for item in value]
    if not isinstance(value, dict):
        return value

    result = {key: inlined(item, file, own=own) for key, item in value.items()}
    other, _, name = result.get("$ref", "").partition("#/$defs/")
    if not name or not (own or other):
        return result

    del result["$ref"]
    source = file.parent / other if other else file
    return {**inlined(json.loads(source.read_text())["$defs"][name], source, own=True), **result}


def literal(value: Any) -> str:
    return f'R"json({json.dumps(value)})json"'


def comment(schema: Schema, indent: str = "") -> list[str]:
    return [f"{indent}// {line}" for line in textwrap.wrap(schema.get("description", ""), 92)]


class Header:
    """The text of one generated header."""

    def __init__(self, source: Path, namespace: str) -> None:
        self.source = source
        self.schema: Schema = json.loads(source.read_text())
        self.namespace = namespace
        self.includes = {"cloche/json.h"}

    def type_of(self, schema: Schema) -> str:
        if "$ref" in schema:
            file, name = schema["$ref"].split("#/$defs/")
            if not file:
                return f"::{self.namespace}::{name}"
            self.includes.add(f"cloche/api/{Path(file).stem}.h")
            return f"::cloche::api::{name}"

        kind = schema.get("type")
        if isinstance(kind, list):
            return f"std::optional<{SCALARS[kind[0]]}>"
        if kind == "array":
            return f"std::vector<{self.type_of(schema['items'])}>"
        if kind == "object" and "additionalProperties" in schema:
            return f"std::map<std::string, {self.type_of(schema['additionalProperties'])}>"
        return SCALARS.get(kind or "", "::cloche::RawJson")

    def member(self, name: str, schema: Schema, required: bool) -> str:
        cpp = self.type_of(schema)
        default = schema.get("default")
        initial = ""

        if isinstance(default, list | dict):
            if default:
                initial = f"::cloche::decode<{cpp}>({literal(default)})"
        elif default is not None:
            initial = json.dumps(default)
        elif not required and not cpp.startswith(("std::vector", "std::map")):
            cpp = f"std::optional<{cpp}>"

        return f"  {cpp} {member_name(name)}{{{initial}}};"

    def struct(self, name: str, schema: Schema) -> list[str]:
        members: list[str] = []
        visits: list[str] = []

        for key, field in schema["properties"].items():
            required = key in schema.get("required", [])
            members += [*comment(field, "  "), self.member(key, field, required)]

            traits = [f'.name = "{key}"', f".required = {json.dumps(required)}"]
            traits += [
                f".{bound} = {field[bound]}" for bound in ("minimum", "maximum") if bound in field
            ]
            visits.append(
                f"    visit(::cloche::Field{{{', '.join(traits)}}}, self.{member_name(key)});"
            )

        return [
            f"struct {name} {{",
            *members,
            "",
            f"  bool operator==(const {name}&) const = default;",
            "",
            "  template <class Self, class Visit>",
            "  static void fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {",
            *visits,
            "  }",
            "};",
        ]

    def enum(self, name: str, schema: Schema) -> list[str]:
        values = schema["enum"]
        return [
            f"enum class {name} : std::int8_t {{ {', '.join(map(constant, values))} }};",
            f"constexpr std::array<std::string_view, {len(values)}> names_of({name}) {{",
            f"  return {{{', '.join(map(json.dumps, values))}}};",
            "}",
        ]

    def tool(self, name: str, tool: Schema) -> str:
        self.includes.add("cloche/tools/definition.h")
        types = ", ".join(self.type_of(tool[part]) for part in ("input_schema", "output_schema"))

        whole = inlined({"name": name, **tool}, self.source, own=True)
        whole["description"] = " ".join(whole["description"])
        whole["input_schema"]["additionalProperties"] = False
        definition = f"::cloche::tools::Definition<{types}>"
        return f"inline constexpr {definition} {constant(name)}{{{literal(whole)}}};"

    def types(self) -> list[str]:
        lines = [f"namespace {self.namespace} {{"]
        for name, schema in self.schema.get("$defs", {}).items():
            render = self.enum if "enum" in schema else self.struct
            lines += ["", *comment(schema), *render(name, schema)]

        if "properties" in self.schema:
            text = literal(inlined(self.schema, self.source, own=False))
            lines += ["", *self.struct("Config", self.schema)]
            lines += ["", f"constexpr const char* schema_of(const Config*) {{ return {text}; }}"]

        for name, tool in self.schema.get("tools", {}).items():
            lines += ["", self.tool(name, tool)]

        return [*lines, "", "}"]

    def methods(self) -> list[str]:
        if "interface" not in self.schema:
            return []

        in_sandbox = self.schema.get("in_sandbox", False)
        self.includes.add("cloche/sandbox_method.h" if in_sandbox else "cloche/method.h")
        interface = self.schema["interface"]
        empty = {"$ref": "common.json#/$defs/Empty"}
        lines = [
            "",
            f"namespace {self.namespace}::{interface.split('/')[0].replace('-', '_')} {{",
            "",
            f'inline constexpr const char* kInterface = "{interface}";',
        ]

        for name, method in self.schema["methods"].items():
            types = ", ".join(
                self.type_of(method.get(part, empty)) for part in ("request", "reply")
            )
            template = "::cloche::SandboxMethod" if in_sandbox else "::cloche::Method"
            passive = ", true" if method.get("passive") else ""
            value = f'{{kInterface, "{name}"{passive}}}'
            lines += ["", *comment(method)]
            lines += [f"inline constexpr {template}<{types}> {constant(name)}{value};"]

        return [*lines, "", "}"]

    def render(self) -> str:
        body = [*self.types(), *self.methods()]
        head = [
            f"// Generated from {self.source.name}. Edit that file.",
            *comment(self.schema),
            "#pragma once",
            "",
        ]
        includes = [f'#include "{name}"' for name in sorted(self.includes)]
        return "\n".join([*head, *includes, "", *body, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schema", type=Path)
    parser.add_argument("header", type=Path)
    parser.add_argument("namespace")
    arguments = parser.parse_args()

    header = Header(arguments.schema, arguments.namespace)
    arguments.header.parent.mkdir(parents=True, exist_ok=True)
    arguments.header.write_text(header.render())


if __name__ == "__main__":
    main()
