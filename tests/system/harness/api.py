"""A thin client of the HTTP API that shares no code with the product."""

import base64
import http.client
import json
from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit

from harness.waiting import PATIENCE


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)

    def ok(self, status=200):
        assert self.status == status, self.body
        return self.json() if self.body else None

    def refused(self, status, code):
        """Checks the shape of an error, and returns its message."""
        error = self.ok(status)["error"]
        assert error["code"] == code, error
        assert isinstance(error["retryable"], bool)
        return error["message"]


class Api:
    def __init__(self, url, token):
        self.url = url
        self.token = token

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE)

    def headers(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token is not None else {}

    def request(self, method, path, body=None, headers=None):
        """A dict is sent as JSON. Bytes, a file or an iterator are sent as they are."""
        connection = self.connect()
        try:
            data = json.dumps(body).encode() if isinstance(body, dict) else body
            connection.request(method, path, data, self.headers() | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def info(self):
        return self.request("GET", "/v1/info").ok()

    def try_create(self, **spec):
        return self.request("POST", "/v1/sandboxes", spec)

    def create(self, **spec):
        return Sandbox(self, self.try_create(**spec).ok(201))

    def create_volume(self, name, **spec):
        return self.request("POST", "/v1/volumes", {"name": name, **spec}).ok(201)

    def all(self, kind, /, **query):
        """`kind` is sandboxes, checkpoints, templates or volumes, as for the next two."""
        return self.request("GET", f"/v1/{kind}?{urlencode(query)}".removesuffix("?")).ok()[kind]

    def get(self, kind, name):
        return self.request("GET", f"/v1/{kind}/{quote(name, safe='')}")

    def delete(self, kind, name):
        return self.request("DELETE", f"/v1/{kind}/{quote(name, safe='')}")


class Sandbox:
    def __init__(self, api, record):
        self.api = api
        self.record = record
        self.id = record["id"]
        self.path = f"/v1/sandboxes/{self.id}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.api.request("DELETE", self.path)

    def current(self):
        """Its record as it is now."""
        return self.api.request("GET", self.path).ok()

    def state(self):
        return self.current()["state"]

    def remove(self):
        self.api.request("DELETE", self.path).ok(204)

    def fork(self, **spec):
        """Returns the children."""
        records = self.post("fork", **spec).ok(201)["sandboxes"]
        return [Sandbox(self.api, record) for record in records]

    def hibernate(self):
        return self.post("hibernate").ok()

    def checkpoint(self, **spec):
        return self.post("checkpoints", **spec).ok(201)

    def promote(self, name, **spec):
        """Makes it a template."""
        return self.post("templates", name=name, **spec).ok(201)

    def try_exec(self, command, **options):
        """`command` is a shell line or an argument list."""
        return self.api.request("POST", f"{self.path}/exec", command_body(command, options))

    def exec(self, command, **options):
        return self.try_exec(command, **options).ok()

    def output(self, command, **options):
        """The stdout of a command that must succeed."""
        result = self.exec(command, **options)
        assert (result["outcome"], result["exit_code"]) == ("exited", 0), result
        return result["stdout"]

    def stream(self, command, stdin=b"", **options):
        """Returns stdout, stderr and the result. All of stdin is sent before any is read."""
        body = json.dumps(command_body(command, options)).encode() + b"\n" + stdin
        reply = self.api.request("POST", f"{self.path}/exec/stream", body)
        assert reply.status == 200, reply.body

        events = [json.loads(line) for line in reply.body.splitlines()]
        stdout, stderr = (
            b"".join(base64.b64decode(event.get(name, "")) for event in events)
            for name in ("stdout", "stderr")
        )
        assert "result" in events[-1], events[-1]
        return stdout, stderr, events[-1]["result"]

    def route(self, name, /, **query):
        """A list repeats its parameter."""
        words = {k: json.dumps(v) if isinstance(v, bool) else v for k, v in query.items()}
        encoded = urlencode(words, doseq=True, quote_via=quote)
        return f"{self.path}/{name}?{encoded}".removesuffix("?")

    def query(self, name, /, **query):
        return self.api.request("GET", self.route(name, **query))

    def post(self, name, /, **body):
        return self.api.request("POST", self.route(name), body)

    def delete(self, name, /, **query):
        return self.api.request("DELETE", self.route(name, **query))

    def file_route(self, path):
        return f"{self.path}/files?path={quote(path, safe='')}"

    def put(self, path, content, **query):
        return self.api.request("PUT", self.route("files", path=path, **query), content)

    def get(self, path, **query):
        return self.query("files", path=path, **query)

    def push(self, path, archive, **query):
        return self.api.request("PUT", self.route("tree", path=path, **query), archive)

    def pull(self, path, **query):
        return self.query("tree", path=path, **query)


def command_body(command, options):
    return {"command" if isinstance(command, str) else "argv": command, **options}
