"""Every field in the API's description passes through every SDK, in both directions.

The values are made up from the schemas, so the relay answers in the node's place.
"""

import itertools
import json
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from harness.site import REPO
from sdk.callers import Answer, http_request
from sdk.operations import LISTS, OPERATIONS, expand
from sdk.results import normal
from sdk.steps import answer, refuse, stream

PLAIN = [
    op
    for op, operation in OPERATIONS.items()
    if (operation.reply or operation.status == 204) and op != "getHealth"
]

# A terminal is joined by way of other routes.
STREAMS = sorted(OPERATIONS.keys() - {*PLAIN, "getHealth", "joinTerminal"})

# A request has the fields of one of these sets, and not of the other.
RIVALS = [{"argv", "count", "checkpoint"}, {"command", "children", "template"}]

# An SDK does its own paging.
PAGING = {"limit", "cursor", "next_cursor"}

# Where not just any string will do.
STRINGS = {"mode": "0640", "signal": "HUP", "data": "AP8="}


def sample(schema, name, numbers):
    """A value that is not the default, and differs from its neighbours."""
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return schema["enum"][-1]

    kinds = schema["type"]
    match kinds if isinstance(kinds, str) else kinds[0]:
        case "object" if "properties" in schema:
            return samples(schema["properties"], numbers)
        case "object" if "properties" in (schema.get("additionalProperties") or {}):
            return {"some_name": sample(schema["additionalProperties"], name, numbers)}
        case "object":
            return {"some_name": f"value {next(numbers)}", "otherName": "é&=+"}
        case "array":
            return [sample(schema["items"], name, numbers) for _ in range(2)]
        case "boolean":
            return not schema.get("default", False)
        case "integer":
            return next(numbers)
        case "number":
            return next(numbers) + 0.25
        case "string" if schema.get("format") == "date-time":
            return f"{2000 + next(numbers) % 200}-02-03T04:05:06.789Z"
    return STRINGS.get(name, f"{name} {next(numbers)} é&+%2F#?/")


def samples(schemas, numbers):
    return {name: sample(schema, name, numbers) for name, schema in schemas.items()}


def sample_arguments(operation):
    """One set of them, or one for each side if the operation has rivals."""
    schemas = (operation.body or {}).get("properties", {}) | operation.schemas("query")
    if "label" in schemas:
        schemas["labels"] = {"type": "object"}
    if operation.name == "callTool":
        schemas["arguments"] = operation.body

    unwanted = {"label", *(PAGING if operation.name in LISTS else ())}
    has_rivals = all(schemas.keys() & side for side in RIVALS)
    for side in RIVALS if has_rivals else [set()]:
        wanted = {name: one for name, one in schemas.items() if name not in unwanted | side}
        args = samples(wanted | operation.schemas("path"), itertools.count(17))
        if operation.name == "setPools":
            yield args | {"pools": args["pools"][:1]}
            del args["keep_others"]
        yield args


def meaning(target):
    """The same however it is encoded and ordered."""
    parts = urlsplit(target)
    query = {k: sorted(v) for k, v in parse_qs(parts.query).items() if k not in PAGING}
    return [unquote(segment) for segment in parts.path.split("/")], query


def sample_reply(operation):
    reply = sample(operation.reply, operation.name, itertools.count(17))
    reply.pop("next_cursor", None)
    reply.pop("incomplete", None)

    # The schema of a record has it, but the node gives it only with a new sandbox.
    if operation.status != 201:
        for record in reply.get("sandboxes", [reply]):
            record.pop("token", None)
    return reply


def exchange(relayed, relay, operation, args, step):
    """Checks that all of `args` arrive, and returns what the SDK makes of the step's reply."""
    box = SimpleNamespace(id=args.pop("id")) if "id" in args else None
    target, body = http_request(operation, box and box.id, args)

    relay.reset()
    relay.plan(operation.name, step)
    outcome = relayed.ask(operation.name, box, **args)

    assert len(relay.requests) == 1, outcome
    assert meaning(relay.requests[0].target) == meaning(target)
    if body is not None:
        assert normal(json.loads(relay.requests[0].body or "{}")) == normal(body)
    return outcome


@pytest.mark.parametrize("op", PLAIN)
def test_all_fields_arrive_and_come_back(relayed, relay, op):
    operation = OPERATIONS[op]
    reply = operation.reply and sample_reply(operation)

    for args in sample_arguments(operation):
        outcome = exchange(relayed, relay, operation, args, answer(operation.status, reply))
        assert outcome == Answer(result=reply and normal(operation.result(reply)))


@pytest.mark.parametrize("op", STREAMS)
def test_all_fields_of_a_stream_arrive_and_its_refusal_comes_back(relayed, relay, op):
    operation = OPERATIONS[op]
    if op == "execStream":
        # Its body begins with that of an exec, and the rest is stdin.
        fields = dict(OPERATIONS["exec"].body["properties"])
        del fields["stdin"]
        operation = replace(operation, body={"properties": fields})

    for args in sample_arguments(operation):
        outcome = exchange(relayed, relay, operation, args, refuse(409, "conflict"))
        assert outcome.error == {"code": "conflict", "message": "refused with conflict"}


def test_all_fields_of_an_event_come_back(relayed, relay):
    schema = expand({"$ref": "#/$defs/SandboxEvent"}, REPO / "api/interfaces/events.json")
    event = sample(schema, "event", itertools.count(17))
    del event["sandbox"]["token"]

    relay.plan("followEvents", stream({}, {}, event))
    assert relayed.follow(1) == ([normal(event)], None)
