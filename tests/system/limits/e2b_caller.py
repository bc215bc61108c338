"""A client of the E2B transport, with no SDK."""

import json

from harness.api import Api, Sandbox

JSON = {"Content-Type": "application/json"}


class Caller:
    """It has one sandbox, which `box` is in the node's own API."""

    def __init__(self, node):
        endpoints = json.loads((node.data_dir / "node.json").read_text())["endpoints"]
        (url,) = (one["url"] for one in endpoints if one["protocol"] == "e2b")
        self.node = node
        self.api = Api(url, None)
        self.key = {"X-API-Key": node.api.token}

        made = self.control("POST", "/v2/sandboxes", {"templateID": "base", "timeout": 3600})
        self.record = made.ok(201)
        self.box = Sandbox(node.api, {"id": self.record["sandboxID"]})

    def control(self, method, path, body=None):
        return self.api.request(method, path, body, self.key)

    def post(self, path, body, headers=JSON, port=49983):
        route = {
            "E2b-Sandbox-Id": self.box.id,
            "E2b-Sandbox-Port": str(port),
            "X-Access-Token": self.record["envdAccessToken"],
        }
        return self.api.request("POST", path, body, route | headers)

    def upload(self, *heads, boundary="edge"):
        parts = "".join(f"--{boundary}{head}content\r\n" for head in heads)
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self.post("/files", f"{parts}--{boundary}--\r\n".encode(), kind)
