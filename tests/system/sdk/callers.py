"""What a scenario makes its calls through, and the raw HTTP that every SDK must agree with."""

import json
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from sdk.operations import OPERATIONS
from sdk.results import normal


@dataclass
class Answer:
    result: dict | list | None = None
    data: bytes = b""
    error_data: bytes = b""
    error: dict | None = None


class Caller:
    """Each method takes an operation's id, its sandbox if it has one, and its arguments."""

    def ask(self, op, box=None, /, **args):
        raise NotImplementedError

    def succeed(self, op, box=None, /, **args):
        answer = self.ask(op, box, **args)
        assert answer.error is None, (op, answer.error)
        return answer

    def call(self, op, box=None, /, **args):
        return self.succeed(op, box, **args).result

    def read(self, op, box=None, /, **args):
        return self.succeed(op, box, **args).data

    def fail(self, op, box=None, /, **args):
        answer = self.ask(op, box, **args)
        assert answer.error is not None, (op, answer.result, answer.data[:200])
        return answer.error


class Http(Caller):
    """Uses no SDK. It has the operations that answer with JSON, bytes or nothing."""

    def __init__(self, api):
        self.api = api

    def ask(self, op, box=None, /, data=None, **args):
        operation = OPERATIONS[op]
        target, body = http_request(operation, box and box.id, args)
        reply = self.api.request(operation.method, target, body if data is None else data)

        if reply.status >= 400:
            return Answer(error=normal(reply.json()["error"]))
        if operation.reply is None:
            return Answer(data=reply.body)
        return Answer(result=normal(operation.result(reply.json())) or None)


class Both(Caller):
    """Makes each call through an SDK and again over raw HTTP, and holds them to one answer."""

    def __init__(self, sdk, http):
        self.sdk = sdk
        self.http = http

    def ask(self, op, box=None, /, **args):
        answer = self.sdk.ask(op, box, **args)
        assert timeless(answer) == timeless(self.http.ask(op, box, **args))
        return answer


def timeless(answer):
    return replace(answer, result=normal(answer.result, ignoring={"duration_ms"}))


def http_request(operation, sandbox_id, args):
    """The target, and the JSON body if there is one."""
    rest = {"id": sandbox_id, **args} if sandbox_id else dict(args)
    places = {name: quote(str(rest.pop(name)), safe="") for name in operation.schemas("path")}
    path = operation.path.format(**places)
    if operation.body is not None:
        return path, rest.get("arguments", rest)

    if "labels" in rest:
        rest["label"] = [f"{name}={value}" for name, value in rest.pop("labels").items()]
    words = {k: json.dumps(v) if isinstance(v, bool) else v for k, v in rest.items()}
    return f"{path}?{urlencode(words, doseq=True, quote_via=quote)}".removesuffix("?"), None
