"""The bases of what a caller holds: groups of operations, and handles that clean up."""

import dataclasses
import logging
from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, Generic, TypeVar

from ..errors import ClocheError, NotFoundError, SandboxExpiredError, SandboxLostError
from . import runtime
from .link import AsyncLink

Record = TypeVar("Record")
Self = TypeVar("Self", bound=AbstractAsyncContextManager[Any])

# A cancellation waits for the clean-up, so that must end even if the node never answers.
_CLEAN_UP_SECONDS = 60.0


class AsyncGroup:
    def __init__(self, link: AsyncLink) -> None:
        self._link = link


class AsyncHandle(ABC, Generic[Record]):
    """Something on the node. Leaving a `with` block destroys it."""

    def __init__(self, link: AsyncLink, id: str, record: Record | None = None) -> None:
        self.id = id
        self._link = link
        self._record = record

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    @property
    def record(self) -> Record:
        """What the node last said of it. `refresh` asks again."""
        if self._record is None:
            raise AttributeError(f"{self!r} was made from an id; `refresh` fetches its record")
        return self._record

    async def __aenter__(self: Self) -> Self:
        return self

    async def __aexit__(self, _: object, leaving: BaseException | None, __: object) -> None:
        link = dataclasses.replace(self._link, timeout=_CLEAN_UP_SECONDS)
        try:
            with suppress(NotFoundError, SandboxExpiredError, SandboxLostError):
                await runtime.finish(lambda: self._destroy(link))
        except ClocheError as error:
            if leaving is None:
                raise
            # The exception that ends the block matters more.
            logging.getLogger("cloche").warning("%r was left behind: %s", self, error)

    @abstractmethod
    async def _destroy(self, link: AsyncLink) -> None: ...
