"""One sandbox: its life, its commands, and the way to all else in it."""

import copy
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

from .._codec import command_fields, encode_body, segment
from ..models import (
    CellResult,
    Checkpoint,
    Child,
    CommandResult,
    Contents,
    Egress,
    Fork,
    ImageInfo,
    Isolation,
    SandboxRecord,
    Usage,
    VolumeUse,
)
from . import runtime
from .client import AsyncClient
from .files import AsyncFiles
from .git import AsyncGit
from .group import AsyncHandle
from .link import AsyncLink, Call, Data, bytes_of
from .network import AsyncEgressRules, AsyncLanguageServers, AsyncPorts
from .processes import AsyncProcesses, AsyncSessions, AsyncTerminals
from .runtime import opener
from .streams import AsyncExecStream

_SANDBOXES = "/v1/sandboxes"


class AsyncSandbox(AsyncHandle[SandboxRecord]):
    """Leaving a `with` block deletes the sandbox.

    `create` makes a new one. The constructor takes the id of one that exists, and sends no request.
    Without a `client`, either finds the node as a client with no arguments does.
    """

    client: AsyncClient
    token: str | None = None
    """One that works for this sandbox alone. Only `create` and `fork` give it."""

    def __init__(self, id: str, *, client: AsyncClient | None = None) -> None:
        self.client = _given_or_new(client)
        self._owns_client = client is None
        super().__init__(self.client._link.under(_SANDBOXES + segment(id)), id)

    @staticmethod
    @opener
    async def create(
        *,
        image: str | None = None,
        backend: str | None = None,
        min_isolation: Isolation | None = None,
        cpus: int | None = None,
        memory_mb: int | None = None,
        disk_mb: int | None = None,
        ttl_seconds: float | None = None,
        env: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        wait_seconds: float | None = None,
        egress: Egress | None = None,
        volumes: Sequence[VolumeUse] | None = None,
        checkpoint: str | None = None,
        template: str | None = None,
        hibernate_after_seconds: float | None = None,
        archive_after_seconds: float | None = None,
        idempotency_key: str | None = None,
        client: AsyncClient | None = None,
    ) -> "AsyncSandbox":
        """Returns when the sandbox can run a command. The node's config has the defaults.

        All tries carry one `idempotency_key`, random by default, so they make one sandbox.
        """
        body = {
            "image": image,
            "backend": backend,
            "min_isolation": min_isolation,
            "cpus": cpus,
            "memory_mb": memory_mb,
            "disk_mb": disk_mb,
            "ttl_seconds": ttl_seconds,
            "env": env,
            "labels": labels,
            "wait_seconds": wait_seconds,
            "egress": egress,
            "volumes": volumes,
            "checkpoint": checkpoint,
            "template": template,
            "hibernate_after_seconds": hibernate_after_seconds,
            "archive_after_seconds": archive_after_seconds,
        }
        headers = {"Idempotency-Key": idempotency_key or secrets.token_hex(16)}
        call = Call("POST", _SANDBOXES, body=body, headers=headers, repeatable=True)

        node = _given_or_new(client)
        try:
            record = await node._link.ask(SandboxRecord, call)
        except BaseException:
            if client is None:
                await node.close()
            raise
        return AsyncSandbox._new(record, node, owns_client=client is None)

    @staticmethod
    def _new(record: SandboxRecord, client: AsyncClient, *, owns_client: bool) -> "AsyncSandbox":
        box = AsyncSandbox(record.id, client=client)
        box.token = record.token
        box._record = record
        box._owns_client = owns_client
        return box

    def with_options(
        self, *, timeout: float | EllipsisType | None = ..., retries: int | None = None
    ) -> "AsyncSandbox":
        """The same sandbox, with other limits on its calls."""
        box = copy.copy(self)
        box.client = self.client.with_options(timeout=timeout, retries=retries)
        box._link = box.client._link.under(self._link.prefix)
        return box

    @property
    def backend(self) -> str:
        return self.record.backend

    @property
    def isolation(self) -> Isolation:
        """What really stands between its workload and the host."""
        return self.record.isolation

    async def exec(
        self,
        command: str | Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        stdin: str | None = None,
        timeout_seconds: float | None = None,
    ) -> CommandResult:
        """Runs an argument list or a shell line, and returns however it ends.

        Output is text, and loses its middle past 1 MiB. `exec_stream` carries exact bytes.
        """
        if not isinstance(stdin, str | None):
            raise TypeError("`stdin` must be text; `exec_stream` takes bytes and files")

        body = {"cwd": cwd, "env": env, "user": user, "stdin": stdin}
        fields = {**command_fields(command), **body, "timeout_seconds": timeout_seconds}
        return await self._link.post(CommandResult, "/exec", fields)

    @opener
    async def exec_stream(
        self,
        command: str | Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        stdin: Data | None = None,
        timeout_seconds: float | None = None,
    ) -> AsyncExecStream:
        """Runs a command with exact bytes both ways, of any length.

        `stdin` is text, bytes, a binary file or an iterable of bytes, and is sent while the output
        is read. This returns at the first output, the end, or a heartbeat 5 seconds in.
        """
        body = {"cwd": cwd, "env": env, "user": user, "timeout_seconds": timeout_seconds}
        opening = encode_body(command_fields(command) | body) + b"\n"

        rest = b"" if stdin is None else bytes_of(stdin)
        data = opening + rest if isinstance(rest, bytes) else _after(opening, rest)
        call = Call("POST", "/exec/stream", data=data, duplex=rest != b"")
        return AsyncExecStream(await self._link.open(call))

    async def run_python_cell(
        self,
        code: str,
        *,
        dependencies: Sequence[str] | None = None,
        timeout_seconds: float | None = None,
    ) -> CellResult:
        """Runs Python in the sandbox's lasting interpreter, as a notebook does."""
        return await self.client.python.run_cell(
            code, sandbox_id=self.id, dependencies=dependencies, timeout_seconds=timeout_seconds
        )

    @property
    def processes(self) -> AsyncProcesses:
        return AsyncProcesses(self._link)

    @property
    def sessions(self) -> AsyncSessions:
        return AsyncSessions(self._link)

    @property
    def terminals(self) -> AsyncTerminals:
        return AsyncTerminals(self._link)

    @property
    def files(self) -> AsyncFiles:
        return AsyncFiles(self._link)

    @property
    def git(self) -> AsyncGit:
        return AsyncGit(self._link)

    @property
    def ports(self) -> AsyncPorts:
        return AsyncPorts(self._link)

    @property
    def language_servers(self) -> AsyncLanguageServers:
        return AsyncLanguageServers(self._link)

    @property
    def egress(self) -> AsyncEgressRules:
        return AsyncEgressRules(self._link)

    async def refresh(self) -> SandboxRecord:
        """Fetches its record, without waking it."""
        self._record = await self._link.get(SandboxRecord)
        return self._record

    async def usage(self) -> Usage:
        """The sandbox reports this itself, so its root can falsify it."""
        return await self._link.get(Usage, "/usage")

    async def set_lease(self, ttl_seconds: float) -> SandboxRecord:
        """The time counts from now, and 0 never expires."""
        self._record = await self._link.post(SandboxRecord, "/lease", {"ttl_seconds": ttl_seconds})
        return self._record

    async def hibernate(self) -> SandboxRecord:
        """Saves it and ends its machine. The next call that works in it wakes it."""
        self._record = await self._link.post(SandboxRecord, "/hibernate")
        return self._record

    async def create_checkpoint(
        self,
        name: str | None = None,
        *,
        contents: Contents | None = None,
        ttl_seconds: float | None = None,
    ) -> Checkpoint:
        """Takes a snapshot that `create` can branch from. The sandbox runs on."""
        body = {"name": name, "contents": contents, "ttl_seconds": ttl_seconds}
        return await self._link.post(Checkpoint, "/checkpoints", body)

    async def create_template(self, name: str, *, contents: Contents | None = None) -> Checkpoint:
        """Takes a snapshot that replaces any template of that name. The sandbox runs on."""
        return await self._link.post(Checkpoint, "/templates", {"name": name, "contents": contents})

    async def create_image(
        self,
        name: str,
        *,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        user: str | None = None,
    ) -> ImageInfo:
        """Makes an image of its files, which replaces any of that name.

        The keywords are laid over the config of the sandbox's own image.
        """
        body = {"name": name, "env": env, "workdir": workdir, "user": user}
        return await self._link.post(ImageInfo, "/images", body)

    @opener
    async def fork(
        self,
        count: int | None = None,
        *,
        children: Sequence[Child] | None = None,
        ttl_seconds: float | None = None,
        contents: Contents | None = None,
    ) -> "AsyncChildren":
        """Makes all of the children or none: `count` alike, one for each of `children`, or one."""
        body = {"count": count, "children": children, "ttl_seconds": ttl_seconds}
        fork = await self._link.post(Fork, "/fork", {**body, "contents": contents})

        boxes = [self._child(record) for record in fork.sandboxes]
        return AsyncChildren(boxes, fork.contents, fork.pause_ms)

    def _child(self, record: SandboxRecord) -> "AsyncSandbox":
        # It may outlive this sandbox, and so a client that goes with this sandbox.
        client = self.client._twin() if self._owns_client else self.client
        return AsyncSandbox._new(record, client, owns_client=self._owns_client)

    async def delete(self) -> None:
        """Returns once its processes and files are gone."""
        await self._destroy(self._link)

    async def _destroy(self, link: AsyncLink) -> None:
        try:
            await link.fetch(Call("DELETE", repeatable=True))
        finally:
            if self._owns_client:
                await self.client.close()


@dataclass(frozen=True)
class AsyncChildren:
    """The children of one fork, to index or iterate. Leaving a `with` block deletes them."""

    sandboxes: list[AsyncSandbox]
    contents: Contents
    """What they were given of their parent."""
    pause_ms: float
    """How long the parent's workload stood still."""

    def __iter__(self) -> Iterator[AsyncSandbox]:
        return iter(self.sandboxes)

    def __len__(self) -> int:
        return len(self.sandboxes)

    def __getitem__(self, index: int) -> AsyncSandbox:
        return self.sandboxes[index]

    async def __aenter__(self) -> "AsyncChildren":
        return self

    async def __aexit__(self, *exception: Any) -> None:
        stack = AsyncExitStack()
        for box in self.sandboxes:
            await stack.enter_async_context(box)
        await stack.__aexit__(*exception)


def _given_or_new(client: AsyncClient | None) -> AsyncClient:
    # One of the other half could make a sandbox, and then fail to return it.
    if not isinstance(client, AsyncClient | None):
        wanted, given = AsyncClient.__name__, type(client).__name__
        raise TypeError(f"`client` must be of type {wanted}, not {given}")
    return client or AsyncClient()


async def _after(opening: bytes, rest: runtime.Stream) -> AsyncIterator[bytes]:
    yield opening
    async for piece in runtime.pieces_of(rest):
        yield piece
