"""Turns a JSON Schema into a C++ header of plain structs that cloche/json.h reads and writes.

Each entry of `$defs` becomes a struct or an enum, and each entry of `methods` a typed constant for
cloche/call.h. A schema that is itself an object becomes `Config`, with its own text beside it for
the plugin's descriptor. So every name, default and bound is written once, in the schema.
"""

import argparse
import json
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
    "stdin": "input",
    "stdout": "output",
    "stderr": "error_output",
    "template": "template_name",
}


def constant(name: str) -> str:
    return "k" + "".join(word.capitalize() for word in name.replace("-", "_").split("_"))


def comment(schema: Schema, indent: str = "") -> list[str]:
    return [f"{indent}// {line}" for line in textwrap.wrap(schema.get("description", ""), 92)]


class Header:
    """The text of one generated header."""

    def __init__(self, schema: Schema, namespace: str) -> None:
        self.schema = schema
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
                initial = f'::cloche::decode<{cpp}>(R"json({json.dumps(default)})json")'
        elif default is not None:
            initial = json.dumps(default)
        elif not required and not cpp.startswith(("std::vector", "std::map")):
            cpp = f"std::optional<{cpp}>"

        return f"  {cpp} {RENAMED.get(name, name)}{{{initial}}};"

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
                f"    visit(::cloche::Field{{{', '.join(traits)}}}, self.{RENAMED.get(key, key)});"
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
            f"enum class {name} : std::uint8_t {{ {', '.join(map(constant, values))} }};",
            f"constexpr std::array<std::string_view, {len(values)}> names_of({name}) {{",
            f"  return {{{', '.join(map(json.dumps, values))}}};",
            "}",
        ]

    def types(self) -> list[str]:
        lines = [f"namespace {self.namespace} {{"]
        for name, schema in self.schema.get("$defs", {}).items():
            render = self.enum if "enum" in schema else self.struct
            lines += ["", *comment(schema), *render(name, schema)]

        if "properties" in self.schema:
            text = json.dumps(self.schema)
            lines += ["", *self.struct("Config", self.schema)]
            lines += [
                "",
                f'constexpr const char* schema_of(const Config*) {{ return R"json({text})json"; }}',
            ]

        return [*lines, "", "}"]

    def methods(self) -> list[str]:
        if "interface" not in self.schema:
            return []

        in_sandbox = self.schema.get("in_sandbox", False)
        self.includes.add("api/sandbox_method.h" if in_sandbox else "cloche/method.h")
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
            template = "SandboxMethod" if in_sandbox else "Method"
            passive = ", true" if method.get("passive") else ""
            value = f'{{kInterface, "{name}"{passive}}}'
            lines += ["", *comment(method)]
            lines += [f"inline constexpr {template}<{types}> {constant(name)}{value};"]

        return [*lines, "", "}"]

    def render(self, source: str) -> str:
        body = [*self.types(), *self.methods()]
        head = [
            f"// Generated from {source}. Edit that file.",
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

    header = Header(json.loads(arguments.schema.read_text()), arguments.namespace)
    arguments.header.parent.mkdir(parents=True, exist_ok=True)
    arguments.header.write_text(header.render(arguments.schema.name))


if __name__ == "__main__":
    main()
