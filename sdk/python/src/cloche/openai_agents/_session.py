"""The Agents SDK's view of one sandbox."""

import asyncio
import io
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, cast
from urllib.parse import urlsplit

from agents.sandbox import errors
from agents.sandbox.session import BaseSandboxSession
from agents.sandbox.session.pty_types import PtyExecUpdate, allocate_pty_process_id
from agents.sandbox.session.workspace_payloads import coerce_write_payload
from agents.sandbox.types import ExecResult, ExposedPortEndpoint, User

from .. import (
    AsyncClient,
    AsyncProcess,
    AsyncSandbox,
    ClocheError,
    NotFoundError,
    SandboxExpiredError,
    SandboxLostError,
)
from ._errors import reading, running, writing
from ._jobs import Job
from ._snapshots import portable
from ._state import ClocheSandboxSessionState

_GONE = (NotFoundError, SandboxExpiredError, SandboxLostError)


def _name_of(user: str | User | None) -> str | None:
    return user.name if isinstance(user, User) else user


class ClocheSandboxSession(BaseSandboxSession):
    """Commands start in the manifest's root, with its environment."""

    state: ClocheSandboxSessionState

    def __init__(self, state: ClocheSandboxSessionState, client: AsyncClient | None) -> None:
        self.state = state
        self._client = client
        self._box: AsyncSandbox | None = None
        self._jobs: dict[int, Job] = {}

    @property
    def sandbox(self) -> AsyncSandbox:
        if self._box is None:
            raise NotFoundError("this session has been shut down")
        return self._box

    async def running(self) -> bool:
        try:
            await self.sandbox.refresh()
        except _GONE:
            return False
        return True

    async def _ensure_backend_started(self) -> None:
        if self._box is not None:
            return

        box = await self._find_sandbox()
        self._set_start_state_preserved(box is not None)
        if box is None:
            fields = self.state.options.create_fields()
            box = await AsyncSandbox.create(**fields, client=self._client)
            self.state.sandbox_id, self.state.workspace_root_ready = box.id, False
        self._box = box

    async def _find_sandbox(self) -> AsyncSandbox | None:
        if self.state.sandbox_id is None:
            return None

        box = AsyncSandbox(self.state.sandbox_id, client=self._client)
        try:
            await box.refresh()
        except _GONE:
            await self._let_go(box)
            return None
        return box

    async def _prepare_backend_workspace(self) -> None:
        with writing(self._workspace_root_path()):
            await self.sandbox.files.make_folder(self.state.manifest.root)

    async def _shutdown_backend(self) -> None:
        if (box := self._box) is None:
            return

        with suppress(*_GONE):
            if self.state.options.on_close == "delete":
                await box.delete()
            elif self.state.options.on_close == "hibernate":
                await box.hibernate()
        self._box = None
        await self._let_go(box)

    async def _let_go(self, box: AsyncSandbox) -> None:
        if self._client is None:
            await box.client.close()

    async def exec(
        self,
        *command: str | Path,
        timeout: float | None = None,
        shell: bool | list[str] = True,
        user: str | User | None = None,
    ) -> ExecResult:
        # The base class would change the user with sudo, which few images have.
        argv = self._prepare_exec_command(*command, shell=shell, user=None)
        return await self._exec_internal(*argv, timeout=timeout, user=_name_of(user))

    async def _exec_internal(
        self, *command: str | Path, timeout: float | None = None, user: str | None = None
    ) -> ExecResult:
        argv, manifest = [str(word) for word in command], self.state.manifest
        env = await manifest.environment.resolve()

        with running(argv):
            async with self.sandbox.exec_stream(
                argv, cwd=manifest.root, env=env, user=user, timeout_seconds=timeout
            ) as run:
                pieces = [piece async for piece in run]
                result = await run.wait()

        if result.outcome == "timed_out":
            raise errors.ExecTimeoutError(command=argv, timeout_s=timeout)
        return ExecResult(
            stdout=b"".join(piece.stdout for piece in pieces),
            stderr=b"".join(piece.stderr for piece in pieces),
            exit_code=result.exit_code,
        )

    def supports_pty(self) -> bool:
        return True

    async def pty_exec_start(
        self,
        *command: str | Path,
        timeout: float | None = None,
        shell: bool | list[str] = True,
        user: str | User | None = None,
        tty: bool = False,
        yield_time_s: float | None = None,
        max_output_tokens: int | None = None,
    ) -> PtyExecUpdate:
        argv = self._prepare_exec_command(*command, shell=shell, user=None)
        with running(argv):
            try:
                process = await asyncio.wait_for(self._launch(argv, _name_of(user), tty), timeout)
            except asyncio.TimeoutError as error:
                raise errors.ExecTimeoutError(command=argv, timeout_s=timeout) from error

            job = Job(allocate_pty_process_id(set(self._jobs)), process)
            self._jobs[job.number] = job
            return self._settle(job, await job.begin(yield_time_s, max_output_tokens))

    async def pty_write_stdin(
        self,
        *,
        session_id: int,
        chars: str,
        yield_time_s: float | None = None,
        max_output_tokens: int | None = None,
    ) -> PtyExecUpdate:
        job = self._resolve_pty_session_entry(pty_processes=self._jobs, session_id=session_id)
        with running([job.process.record.command]):
            return self._settle(job, await job.send(chars, yield_time_s, max_output_tokens))

    async def pty_terminate_all(self) -> None:
        while self._jobs:
            _, job = self._jobs.popitem()
            with suppress(*_GONE):
                await job.process.remove()

    async def _launch(self, argv: list[str], user: str | None, tty: bool) -> AsyncProcess:
        cwd, env = self.state.manifest.root, await self.state.manifest.environment.resolve()
        if tty:
            return await self.sandbox.terminals.open(argv, cwd=cwd, env=env, user=user)
        return await self.sandbox.processes.start(argv, cwd=cwd, env=env, user=user, stdin="")

    def _settle(self, job: Job, update: PtyExecUpdate) -> PtyExecUpdate:
        # Removing an ended process would also kill what it left in the background.
        if update.exit_code is not None:
            self._jobs.pop(job.number, None)
        return update

    async def _validate_path_access(self, path: Path | str, *, for_write: bool = False) -> Path:
        return await self._validate_remote_path_access(path, for_write=for_write)

    async def read(self, path: Path, *, user: str | User | None = None) -> io.IOBase:
        place = await self._validate_path_access(path)
        with reading(path):
            return io.BytesIO(await self.sandbox.files.read(place.as_posix(), user=_name_of(user)))

    async def _read_bounded(self, path: Path, *, max_bytes: int) -> bytes:
        place = await self._validate_path_access(path)
        with reading(path):
            return await self.sandbox.files.read(place.as_posix(), length=max_bytes)

    async def write(self, path: Path, data: io.IOBase, *, user: str | User | None = None) -> None:
        place = await self._validate_path_access(path, for_write=True)
        content = cast(IO[bytes], coerce_write_payload(path=path, data=data).stream)
        with writing(path):
            await self.sandbox.files.write(place.as_posix(), content, user=_name_of(user))

    async def persist_workspace(self) -> io.IOBase:
        with reading(self._workspace_root_path()), tempfile.TemporaryFile() as tree:
            async with self.sandbox.files.pull_tree(self.state.manifest.root) as archive:
                async for piece in archive:
                    tree.write(piece)
            return await asyncio.to_thread(portable, tree, self._persist_workspace_skip_relpaths())

    async def hydrate_workspace(self, data: io.IOBase) -> None:
        with writing(self._workspace_root_path()):
            await self.sandbox.files.push_tree(self.state.manifest.root, cast(IO[bytes], data))

    async def _resolve_exposed_port(self, port: int) -> ExposedPortEndpoint:
        try:
            url = urlsplit((await self.sandbox.ports.create_preview(port)).url)
        except ClocheError as error:
            raise errors.ExposedPortUnavailableError(
                port=port,
                exposed_ports=self.state.exposed_ports,
                reason="backend_unavailable",
                cause=error,
            ) from error

        tls = url.scheme == "https"
        return ExposedPortEndpoint(url.hostname or "", url.port or (443 if tls else 80), tls)
