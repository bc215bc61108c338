"""Programs that run in the background: plain processes, terminals and shell sessions."""

from collections.abc import Mapping, Sequence

from .._codec import command_fields, segment
from ..models import InputPosition, Log, ProcessKind, ProcessRecord, SessionResult
from .group import AsyncGroup, AsyncHandle
from .link import AsyncLink, Call, Data
from .runtime import opener
from .streams import AsyncAttachment


class AsyncJob(AsyncHandle[ProcessRecord]):
    """Leaving a `with` block removes it."""

    @property
    def _path(self) -> str:
        return "/processes" + segment(self.id)

    async def refresh(self) -> ProcessRecord:
        self._record = await self._link.get(ProcessRecord, self._path)
        return self._record

    async def signal(self, signal: str | int | None = None) -> ProcessRecord:
        """Signals its process group: by name or number, and with TERM by default."""
        body = {"signal": str(int(signal)) if isinstance(signal, int) else signal}
        self._record = await self._link.post(ProcessRecord, f"{self._path}/signal", body)
        return self._record

    async def remove(self) -> None:
        """Kills it and all that it started, and forgets it and its log."""
        await self._destroy(self._link)

    async def _destroy(self, link: AsyncLink) -> None:
        await link.fetch(Call("DELETE", self._path))


class AsyncProcess(AsyncJob):
    """A command in the background. Leaving a `with` block removes it."""

    async def write_input(
        self, data: Data = b"", *, offset: int | None = None, close: bool | None = None
    ) -> InputPosition:
        """Writes to its stdin, and with `close` closes that afterwards.

        `offset` says where the data belongs in all of the input, which makes a repeat safe.
        """
        call = Call("POST", f"{self._path}/stdin", {"offset": offset, "close": close}, data=data)
        return await self._link.ask(InputPosition, call)

    async def read_log(self, *, offset: int | None = None) -> Log:
        """Its output so far, as text. Pass a `next_offset` to get what follows it."""
        return await self._link.get(Log, f"{self._path}/logs", {"offset": offset})

    @opener
    async def attach(
        self,
        *,
        offset: int | None = None,
        follow: bool | None = None,
        hang_up_on_close: bool | None = None,
    ) -> AsyncAttachment:
        """Its exact output from `offset`, until it ends. A reader that lags holds it up."""
        query = {"offset": offset, "follow": follow, "hang_up_on_close": hang_up_on_close}
        reply = await self._link.open(Call("GET", f"{self._path}/attach", query))
        return AsyncAttachment(reply, offset or 0)

    async def wait(self) -> ProcessRecord:
        """Returns once it has ended. Its log stays."""
        async with self.attach() as attachment:
            self._record = await attachment.wait()
        return self._record


class AsyncTerminal(AsyncProcess):
    """A process on a pseudo-terminal. All of its output is stdout."""

    _offset = 0
    _unread = b""

    async def resize(self, *, rows: int, columns: int) -> None:
        path = f"/terminals{segment(self.id)}/resize"
        await self._link.fetch(Call("POST", path, body={"rows": rows, "columns": columns}))

    async def read_until(self, text: str | bytes) -> bytes:
        """The output since the last such read, up to and with `text`, or else to its end."""
        wanted = text.encode() if isinstance(text, str) else text
        seen = bytearray(self._unread)

        if wanted not in seen:
            async with self.attach(offset=self._offset) as attachment:
                async for output in attachment:
                    seen += output.stdout
                    if wanted in seen[-len(wanted) - len(output.stdout) :]:
                        break
                self._offset = attachment.next_offset

        before, found, self._unread = bytes(seen).partition(wanted)
        return before + found


class AsyncSession(AsyncJob):
    """A shell that keeps its folder and variables. Leaving a `with` block removes it."""

    async def exec(self, command: str, *, timeout_seconds: float | None = None) -> SessionResult:
        """Commands take turns. A timeout ends the command, and the session lives on."""
        body = {"command": command, "timeout_seconds": timeout_seconds}
        return await self._link.post(SessionResult, f"/sessions{segment(self.id)}/exec", body)

    async def _destroy(self, link: AsyncLink) -> None:
        await link.fetch(Call("DELETE", "/sessions" + segment(self.id)))


class AsyncProcesses(AsyncGroup):
    @opener
    async def start(
        self,
        command: str | Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        stdin: str | None = None,
        timeout_seconds: float | None = None,
    ) -> AsyncProcess:
        """Starts an argument list or a shell line. Without `stdin`, that stays open for writes."""
        body = {"cwd": cwd, "env": env, "user": user, "stdin": stdin}
        fields = {**command_fields(command), **body, "timeout_seconds": timeout_seconds}
        record = await self._link.post(ProcessRecord, "/processes", fields)
        return AsyncProcess(self._link, record.id, record)

    def handle(self, process_id: str) -> AsyncProcess:
        """One that was started earlier. This sends no request."""
        return AsyncProcess(self._link, process_id)

    async def list(self, *, kind: ProcessKind | None = None) -> list[ProcessRecord]:
        """Oldest first, with terminals and sessions."""
        call = Call("GET", "/processes", {"kind": kind})
        return await self._link.collect(ProcessRecord, "processes", call)


class AsyncTerminals(AsyncGroup):
    @opener
    async def open(
        self,
        command: str | Sequence[str] | None = None,
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        rows: int | None = None,
        columns: int | None = None,
    ) -> AsyncTerminal:
        """Without a command, it runs a shell."""
        body = {"cwd": cwd, "env": env, "user": user, "rows": rows, "columns": columns}
        record = await self._link.post(ProcessRecord, "/terminals", command_fields(command) | body)
        return AsyncTerminal(self._link, record.id, record)

    def handle(self, process_id: str) -> AsyncTerminal:
        """One that was opened earlier. This sends no request."""
        return AsyncTerminal(self._link, process_id)


class AsyncSessions(AsyncGroup):
    @opener
    async def open(
        self,
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
    ) -> AsyncSession:
        body = {"cwd": cwd, "env": env, "user": user}
        record = await self._link.post(ProcessRecord, "/sessions", body)
        return AsyncSession(self._link, record.id, record)

    def handle(self, process_id: str) -> AsyncSession:
        """One that was opened earlier. This sends no request."""
        return AsyncSession(self._link, process_id)
