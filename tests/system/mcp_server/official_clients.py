"""The official Python and TypeScript clients, behind one synchronous face.

A server is `{"stdio": {command, args, env, cwd}}` or `{"url": ..., "headers": ...}`. The mode is
`auto`, which prefers the newest revision, or `legacy`, which begins with `initialize`.
"""

import json
import subprocess
from collections.abc import Callable
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import httpx2
from anyio.from_thread import start_blocking_portal
from harness.waiting import PATIENCE
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


@dataclass
class Connected:
    revision: str
    tools: list
    call: Callable  # From a tool, its arguments and whether to watch, to its result and progress.


def as_sent(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


@asynccontextmanager
async def connect_python(server, mode):
    options = {"mode": mode, "read_timeout_seconds": PATIENCE}
    if "stdio" in server:
        async with Client(StdioServerParameters(**server["stdio"]), **options) as client:
            yield client
        return

    async with (
        httpx2.AsyncClient(headers=server["headers"], timeout=PATIENCE, trust_env=False) as http,
        Client(streamable_http_client(server["url"], http_client=http), **options) as client,
    ):
        yield client


@contextmanager
def python_client(server, mode):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(connect_python(server, mode)) as client,
    ):

        async def call(tool, arguments, watched):
            progress = []

            async def note(_done, _total, message):
                progress.append(message or "")

            result = await client.call_tool(tool, arguments, None, note if watched else None)
            return as_sent(result), progress

        tools = as_sent(portal.call(client.list_tools))["tools"]
        yield Connected(client.protocol_version, tools, lambda *order: portal.call(call, *order))


@contextmanager
def typescript_client(driver, server, mode):
    """`driver` is the command that runs driver.mjs."""
    command = [*driver, json.dumps({"mode": mode, **server})]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def receive():
            line = process.stdout.readline()
            assert line, "the client has failed, and its stderr says why"
            return json.loads(line)

        def call(tool, arguments, watched):
            order = {"call": {"name": tool, "arguments": arguments}, "watched": watched}
            process.stdin.write(json.dumps(order).encode() + b"\n")
            process.stdin.flush()

            answer = receive()
            assert answer["errors"] == []
            return answer["result"], answer["progress"]

        yield Connected(**receive(), call=call)
    assert process.returncode == 0
