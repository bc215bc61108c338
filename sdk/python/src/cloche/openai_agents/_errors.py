"""Raises the Agents SDK's errors in place of Cloche's, which become their causes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agents.sandbox import errors

from .. import ClocheError, NotFoundError


@contextmanager
def running(command: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except ClocheError as error:
        raise errors.ExecTransportError(
            command=command, message=error.message, cause=error, retryable=error.retryable
        ) from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except NotFoundError as error:
        raise errors.WorkspaceReadNotFoundError(path=path, cause=error) from error
    except ClocheError as error:
        raise errors.WorkspaceArchiveReadError(
            path=path, cause=error, retryable=error.retryable
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except ClocheError as error:
        raise errors.WorkspaceArchiveWriteError(
            path=path, message=error.message, cause=error, retryable=error.retryable
        ) from error
