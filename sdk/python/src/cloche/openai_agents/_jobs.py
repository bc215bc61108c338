"""Commands that an agent starts, and comes back to for more output."""

import asyncio
import codecs
from contextlib import suppress

from agents.sandbox.session.pty_types import (
    PtyExecUpdate,
    clamp_pty_yield_time_ms,
    resolve_pty_write_yield_time_ms,
    truncate_text_by_tokens,
)

from .. import AsyncProcess, AsyncTerminal, ConflictError

_START_WAIT_SECONDS = 10.0
_WRITE_WAIT_SECONDS = 0.25

# Of more output than this in one wait, the end is kept, as it is in the process's own log.
_MAX_OUTPUT_BYTES = 1024 * 1024


class Job:
    """The sandbox keeps the output between two waits, so nothing runs here meanwhile."""

    def __init__(self, number: int, process: AsyncProcess) -> None:
        self.number = number
        self.process = process
        self._offset = 0
        self._turn = asyncio.Lock()
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    async def begin(self, seconds: float | None, max_tokens: int | None) -> PtyExecUpdate:
        wanted = _milliseconds(seconds, _START_WAIT_SECONDS)
        return await self._wait(clamp_pty_yield_time_ms(wanted), max_tokens)

    async def send(self, text: str, seconds: float | None, max_tokens: int | None) -> PtyExecUpdate:
        if text and not isinstance(self.process, AsyncTerminal):
            # The Agents SDK knows this case by these words.
            raise RuntimeError("stdin is not available for this process")

        if text:
            with suppress(ConflictError):  # It has ended, as the wait will report.
                await self.process.write_input(text)

        wanted = _milliseconds(seconds, _WRITE_WAIT_SECONDS)
        wait = resolve_pty_write_yield_time_ms(yield_time_ms=wanted, input_empty=not text)
        return await self._wait(wait, max_tokens)

    async def _wait(self, milliseconds: int, max_tokens: int | None) -> PtyExecUpdate:
        output, exit_code = bytearray(), None
        async with self._turn:
            with suppress(asyncio.TimeoutError):
                exit_code = await asyncio.wait_for(self._follow(output), milliseconds / 1000)
            text = self._decoder.decode(output, final=exit_code is not None)

        text, original_tokens = truncate_text_by_tokens(text, max_tokens)
        return PtyExecUpdate(
            process_id=self.number if exit_code is None else None,
            output=text.encode(),
            exit_code=exit_code,
            original_token_count=original_tokens,
        )

    async def _follow(self, output: bytearray) -> int | None:
        async with self.process.attach(offset=self._offset) as attachment:
            async for piece in attachment:
                output += piece.stdout + piece.stderr
                del output[:-_MAX_OUTPUT_BYTES]
                self._offset = attachment.next_offset
            return (await attachment.wait()).exit_code


def _milliseconds(seconds: float | None, default: float) -> int:
    return round(1000 * (default if seconds is None else seconds))
