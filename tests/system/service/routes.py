"""A well-formed request for each operation of an OpenAPI document."""

import json
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlencode

from harness.api import Reply
from harness.upgrades import UPGRADE_TO_WEBSOCKET

VERBS = ("get", "head", "post", "put", "patch", "delete")

# Where any word would not do. Should a guard fail, this image is still asked of no registry.
WORDS = {"label": "owner=victim", "source": "docker-daemon:absent", "signal": "SIGTERM"}


@dataclass
class Route:
    name: str
    method: str
    pattern: str
    tag: str
    is_public: bool
    query: dict
    headers: dict
    body: bytes | None

    def ask(self, api, headers=None, **variables):
        """Of a reply that would never end, it reads only the head."""
        path = self.pattern.format(**{"process_id": "1", "port": 9, "name": "x"} | variables)
        target = f"{path}?{urlencode(self.query)}".removesuffix("?")

        with closing(api.connect()) as connection:
            fields = api.headers() | self.headers | (headers or {})
            connection.request(self.method, target, self.body, fields)
            with connection.getresponse() as response:
                endless = response.status == 101 or (response.status == 200 and response.chunked)
                return Reply(response.status, response.headers, b"" if endless else response.read())


def routes_of(document):
    return [
        route_for(document, pattern, verb)
        for pattern, item in document["paths"].items()
        for verb in VERBS
        if verb in item
    ]


def route_for(document, pattern, verb):
    item = document["paths"][pattern]
    operation = item[verb]
    parameters = [*item.get("parameters", []), *operation.get("parameters", [])]
    required = [one for one in (follow(document, p) for p in parameters) if one.get("required")]

    query = {
        one["name"]: sample(document, one["schema"], one["name"])
        for one in required
        if one["in"] == "query"
    }
    return Route(
        name=operation["operationId"],
        method=verb.upper(),
        pattern=pattern,
        tag=operation["tags"][0],
        is_public=operation.get("security") == [],
        query={name: as_word(value) for name, value in query.items()},
        headers=UPGRADE_TO_WEBSOCKET if any(one["name"] == "Upgrade" for one in required) else {},
        body=body_for(document, operation),
    )


def as_word(value):
    if isinstance(value, list):
        return as_word(value[0]) if value else WORDS["label"]
    return value if isinstance(value, str) else json.dumps(value)


def body_for(document, operation):
    if "requestBody" not in operation:
        return None
    content = follow(document, operation["requestBody"])["content"]
    if "application/json" in content:
        return json.dumps(sample(document, content["application/json"]["schema"])).encode()

    # What a streamed command begins with. Any other stream takes any bytes.
    return b'{"argv": ["true"]}\n'


def follow(document, value):
    while "$ref" in value:
        _, _, kind, name = value["$ref"].split("/")
        value = document["components"][kind][name]
    return value


def sample(document, schema, name=""):
    """The least that the schema allows."""
    schema = follow(document, schema)
    if "enum" in schema:
        return schema["enum"][0]

    match schema.get("type"):
        case "string":
            return WORDS.get(name, "sample")
        case "integer" | "number":
            return max(schema.get("minimum", 1), 1)
        case "boolean":
            return True
        case "array":
            return [sample(document, schema["items"], name)] * schema.get("minItems", 0)
    members = schema.get("properties", {})
    return {key: sample(document, members.get(key, {}), key) for key in schema.get("required", [])}
