"""Answers the shared scenarios' requests with the Python SDK: python_driver.py [--async].

One body of code drives both halves. It awaits whatever is awaitable, so with the sync half it never
yields to the event loop.
"""

import asyncio
import base64
import dataclasses
import functools
import inspect
import json
import operator
import signal
import sys
import threading
from contextlib import AsyncExitStack, suppress

import cloche

ASYNC = "--async" in sys.argv
Client = cloche.AsyncClient if ASYNC else cloche.Client
Sandbox = cloche.AsyncSandbox if ASYNC else cloche.Sandbox

# The operations that are one method of a `Request`'s attribute, with the arguments as keywords.
METHODS = {
    "getHealth": "client.health",
    "getInfo": "client.info",
    "followEvents": "client.follow_events",
    "listNodes": "client.nodes",
    "listTenants": "client.tenants.list",
    "drainNode": "client.drain",
    "undrainNode": "client.undrain",
    "listPools": "client.pools.list",
    "setPools": "client.pools.set",
    "reloadConfig": "client.reload",
    "getMetrics": "client.metrics",
    "listTools": "client.tools.list",
    "callTool": "client.tools.call",
    "listSandboxes": "client.sandboxes.list",
    "deleteSandboxes": "client.sandboxes.delete",
    "listCheckpoints": "client.checkpoints.list",
    "getCheckpoint": "client.checkpoints.get",
    "deleteCheckpoint": "client.checkpoints.delete",
    "listTemplates": "client.templates.list",
    "getTemplate": "client.templates.get",
    "deleteTemplate": "client.templates.delete",
    "createVolume": "client.volumes.create",
    "listVolumes": "client.volumes.list",
    "getVolume": "client.volumes.get",
    "deleteVolume": "client.volumes.delete",
    "importImage": "client.images.import_",
    "loadImage": "client.images.load",
    "listImages": "client.images.list",
    "getImage": "client.images.get",
    "deleteImage": "client.images.delete",
    "pruneImages": "client.images.prune",
    "createSandbox": "create",
    "getSandbox": "box.refresh",
    "deleteSandbox": "box.delete",
    "setLease": "box.set_lease",
    "forkSandbox": "box.fork",
    "hibernateSandbox": "box.hibernate",
    "getEgress": "box.egress.get",
    "setEgress": "box.egress.set",
    "getUsage": "box.usage",
    "createCheckpoint": "box.create_checkpoint",
    "createTemplate": "box.create_template",
    "createImage": "box.create_image",
    "exec": "box.exec",
    "startProcess": "box.processes.start",
    "listProcesses": "box.processes.list",
    "getProcess": "process.refresh",
    "removeProcess": "process.remove",
    "signalProcess": "process.signal",
    "readLog": "process.read_log",
    "writeInput": "process.write_input",
    "openTerminal": "box.terminals.open",
    "resizeTerminal": "terminal.resize",
    "openSession": "box.sessions.open",
    "removeSession": "session.remove",
    "execInSession": "session.exec",
    "writeFile": "box.files.write",
    "removeFile": "box.files.remove",
    "statFile": "box.files.stat",
    "listFiles": "box.files.list",
    "makeFolder": "box.files.make_folder",
    "moveFile": "box.files.move",
    "searchFiles": "box.files.search",
    "replaceInFiles": "box.files.replace",
    "pushTree": "box.files.push_tree",
    "measureTree": "box.files.measure_tree",
    "pushFolder": "box.files.push_folder",
    "pullFolder": "box.files.pull_folder",
    "gitClone": "box.git.clone",
    "gitStatus": "box.git.status",
    "gitDiff": "box.git.diff",
    "gitAdd": "box.git.add",
    "gitCommit": "box.git.commit",
    "gitListBranches": "box.git.list_branches",
    "gitCreateBranch": "box.git.create_branch",
    "gitDeleteBranch": "box.git.delete_branch",
    "gitCheckout": "box.git.checkout",
    "gitPull": "box.git.pull",
    "gitPush": "box.git.push",
    "createPreview": "box.ports.create_preview",
    "listLanguageServers": "box.language_servers.list",
    "execStream": "box.exec_stream",
    "attachProcess": "process.attach",
    "readFile": "box.files.download",
    "pullTree": "box.files.pull_tree",
    "watchFiles": "box.files.watch",
    "connectPort": "box.ports.connect",
    "connectLanguageServer": "box.language_servers.connect",
    "joinTerminal": "join_terminal",
}

# The keyword that takes a request's "data".
DATA = {
    "writeInput": "data",
    "writeFile": "data",
    "pushTree": "data",
    "execStream": "stdin",
    "loadImage": "archive",
}

KEYWORDS = {"argv": "command", "from": "from_", "Idempotency-Key": "idempotency_key"}

shared_client = functools.cache(Client)


def plain(value):
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.record if hasattr(value, "record") else value.isoformat()


def say(message):
    print(json.dumps(message, default=plain), flush=True)


async def settled(value):
    return await value if inspect.isawaitable(value) else value


async def each(stream):
    if ASYNC:
        async for item in stream:
            yield item
    else:
        for item in stream:
            yield item


class Request:
    def __init__(self, fields):
        self.fields = fields
        self.data = base64.b64decode(fields.get("data") or "")
        self.until = (fields.get("until") or "").encode()

        self.args = {KEYWORDS.get(key, key): value for key, value in fields.get("args", {}).items()}
        if fields["op"].startswith("list") and "limit" in self.args:
            self.args["page_size"] = self.args.pop("limit")
        self.args.pop("unnamed", None)
        process_id = self.args.pop("process_id", None)
        if fields["op"] in DATA and "stdin" not in self.args:
            self.args[DATA[fields["op"]]] = self.data
        if "local" in fields:
            self.args["local"] = fields["local"]

        self.client = shared_client().with_options(timeout=fields.get("timeout"))
        self.create = functools.partial(Sandbox.create, client=self.client)
        if "id" in fields:
            self.box = Sandbox(fields["id"], client=self.client)
            self.process = self.box.processes.handle(process_id)
            self.terminal = self.box.terminals.handle(process_id)
            self.session = self.box.sessions.handle(process_id)

    async def answer(self):
        method = operator.attrgetter(METHODS[self.fields["op"]])(self)
        result = await settled(method(**self.args))

        readers = {
            "ExecStream": self.read_output,
            "Attachment": self.read_output,
            "Download": self.read_download,
            "Watch": self.read_changes,
            "EventStream": self.read_changes,
            "Connection": self.converse,
        }
        if reader := readers.get(type(result).__name__.removeprefix("Async")):
            async with AsyncExitStack() as stack:
                stack.push_async_callback(lambda: settled(result.close()))
                return await reader(result)
        if isinstance(result, str):
            return {"data": result.encode()}
        if isinstance(result, bytes):
            return {"data": result}
        return {} if result is None else {"result": result}

    async def join_terminal(self):
        await settled(self.terminal.write_input(self.data))
        if self.until:
            return await settled(self.terminal.read_until(self.until))
        return (await self.read_output(await settled(self.terminal.attach())))["data"]

    async def read_output(self, stream):
        outputs = [output async for output in each(stream)]
        return {
            "data": b"".join(output.stdout for output in outputs),
            "error_data": b"".join(output.stderr for output in outputs),
            "result": await settled(stream.wait()),
        }

    async def read_download(self, download):
        return {"data": b"".join([piece async for piece in each(download)])}

    async def read_changes(self, watch):
        say({"ready": True})
        changes = each(watch)
        for _ in range(self.fields.get("count", 0)):
            if (change := await anext(changes, None)) is None:
                break
            say({"event": change})
        return {}

    async def converse(self, connection):
        # An echo of much data comes back while that is still being sent.
        if ASYNC:
            self.sending = asyncio.create_task(self.send(connection))
        else:
            threading.Thread(target=asyncio.run, args=[self.send(connection)], daemon=True).start()

        received = bytearray()
        async for piece in each(connection):
            received += piece
            if self.until and self.until in received:
                break
        return {"data": bytes(received)}

    async def send(self, connection):
        with suppress(cloche.ClocheError):  # The reader meets it too.
            await settled(connection.write(self.data))
            if not self.until:
                connection.write_eof()


async def serve(fields):
    """Cancels as Python programs do: a task by its `cancel`, and blocking code by an interrupt."""
    delay = fields.get("cancel_after")
    if delay is not None and ASYNC:
        asyncio.get_running_loop().call_later(delay, asyncio.current_task().cancel)
    elif delay is not None:
        signal.setitimer(signal.ITIMER_REAL, max(delay, 1e-6))

    try:
        return await Request(fields).answer()
    except cloche.IncompleteError as error:
        return failure(error) | {"result": error.partial}
    except cloche.ClocheError as error:
        return failure(error)
    except (asyncio.CancelledError, KeyboardInterrupt):
        return failure(cloche.CallCancelledError("the call was cancelled"))
    except OSError as error:
        return failure(cloche.InvalidArgumentError(str(error)))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def failure(error):
    return {"error": {"code": error.code, "message": error.message, "retryable": error.retryable}}


async def main():
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    while line := await asyncio.to_thread(sys.stdin.readline):
        say(await asyncio.create_task(serve(json.loads(line))))


if __name__ == "__main__":
    asyncio.run(main())
