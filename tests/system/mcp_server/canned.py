"""A third party's tools: those that the conformance suite asks for, and a few of our own."""

import base64
import json
from pathlib import Path

from mcp_server.support import PICTURE, config
from plugins.support import build_sample


def text(words):
    return {"type": "text", "text": words}


def result(*content, **members):
    return {"result": {"content": list(content), **members}}


def object_of(**properties):
    return {"type": "object", "properties": properties}


IMAGE = {"type": "image", "mime_type": "image/png", "data": base64.b64encode(PICTURE).decode()}
AUDIO = {"type": "audio", "mime_type": "audio/wav", "data": base64.b64encode(b"RIFF").decode()}
NOTE = {"type": "file", "uri": "test://note", "mime_type": "text/plain", "text": "a note"}
COUNT = object_of(count={"type": "integer"}) | {"required": ["count"]}
NO_LAMP = {"code": "conflict", "message": "the lamp is out; light it first"}

# The suite looks for these keywords, and for the names `address` and `addressDef`.
RICH_SCHEMA = object_of(address={"$ref": "#/$defs/address"}, port={"type": "integer"}) | {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$defs": {"address": {"$anchor": "addressDef", **object_of(host={"type": "string"})}},
    "allOf": [{"anyOf": [{"required": ["address"]}, {"required": ["port"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["port"]},
    "else": {"maxProperties": 1},
    "additionalProperties": False,
}

# Each is a Tool of tools/1, with its `progress` and its `result` or `failure`.
TOOLS = {
    "test_simple_text": result(text("plain words")),
    "test_image_content": result(IMAGE),
    "test_audio_content": result(AUDIO),
    "test_embedded_resource": result(NOTE),
    "test_multiple_content_types": result(text("three kinds"), IMAGE, NOTE),
    "test_error_handling": {"failure": NO_LAMP},
    "test_tool_with_progress": {
        "progress": [{"progress": done, "total": 100} for done in (0, 50, 100)],
        **result(text("done")),
    },
    "test_logging_tool": result(text("the plugin has logged a line")),
    "test_streaming_elicitation": result(text("there was nothing to ask")),
    "json_schema_2020_12_tool": {"input_schema": RICH_SCHEMA},
    "routed": {
        "input_schema": object_of(
            region={"type": "string", "x-mcp-header": "Region"},
            shard={"type": "integer", "x-mcp-header": "Shard"},
            options=object_of(dry={"type": "boolean", "x-mcp-header": "Dry"}),
        )
    },
    "echo": {"read_only": True, "open_world": False},
    "count": {"output_schema": COUNT, **result(text("3"), structured={"count": 3})},
    "miscount": {"output_schema": COUNT, "failure": NO_LAMP},
    "stumble": {
        "progress": [{"progress": 5}, {"progress": 5}, {"message": "still"}, {"progress": 2}],
        **result(text("done")),
    },
    "reboot": {"operator_only": True, **result(text("rebooted"))},
}


def canned_config(home, tools=TOOLS, **plugins):
    """Builds the plugin in `home`, and returns the config of a node that runs there."""
    folder = home / "canned"
    folder.mkdir()

    listed = []
    for name, entry in tools.items():
        tool = {"name": name, "description": "For tests.", "input_schema": object_of()} | entry
        lines = "".join(json.dumps(report) + "\n" for report in tool.pop("progress", []))
        (folder / f"{name}.progress").write_text(lines)
        for kind in tool.keys() & {"result", "failure"}:
            (folder / f"{name}.{kind}").write_text(json.dumps(tool.pop(kind)))
        listed.append(tool)
    (folder / "tools").write_text(json.dumps({"tools": listed}))

    plugin = build_sample(home, "canned", Path(__file__).with_name("canned_tools.c"))
    return config(canned=plugin, **plugins)
