"""Run code in Cloche sandboxes.

    with Sandbox.create() as box:
        print(box.exec(["python3", "-c", "print(6*7)"]).stdout)

Each class with `Async` in front mirrors its namesake for asyncio. Replies are in `cloche.models`.
"""

from . import models
from ._async.client import AsyncClient
from ._async.processes import AsyncProcess, AsyncSession, AsyncTerminal
from ._async.sandbox import AsyncChildren, AsyncSandbox
from ._async.streams import (
    AsyncAttachment,
    AsyncConnection,
    AsyncDownload,
    AsyncEventStream,
    AsyncExecStream,
    AsyncWatch,
)
from ._output import Output
from ._sync.client import Client
from ._sync.processes import Process, Session, Terminal
from ._sync.sandbox import Children, Sandbox
from ._sync.streams import Attachment, Connection, Download, EventStream, ExecStream, Watch
from .errors import (
    CallCancelledError,
    CallTimeoutError,
    ClocheError,
    ConflictError,
    ImageUnavailableError,
    IncompleteError,
    InternalError,
    InvalidArgumentError,
    NoCapacityError,
    NotFoundError,
    PermissionDeniedError,
    QuotaExceededError,
    SandboxExpiredError,
    SandboxLostError,
    TooLargeError,
    UnauthenticatedError,
    UnreachableError,
    UnsupportedError,
)

__version__ = "0.1.0"

__all__ = [
    "AsyncAttachment",
    "AsyncChildren",
    "AsyncClient",
    "AsyncConnection",
    "AsyncDownload",
    "AsyncEventStream",
    "AsyncExecStream",
    "AsyncProcess",
    "AsyncSandbox",
    "AsyncSession",
    "AsyncTerminal",
    "AsyncWatch",
    "Attachment",
    "CallCancelledError",
    "CallTimeoutError",
    "Children",
    "Client",
    "ClocheError",
    "ConflictError",
    "Connection",
    "Download",
    "EventStream",
    "ExecStream",
    "ImageUnavailableError",
    "IncompleteError",
    "InternalError",
    "InvalidArgumentError",
    "NoCapacityError",
    "NotFoundError",
    "Output",
    "PermissionDeniedError",
    "Process",
    "QuotaExceededError",
    "Sandbox",
    "SandboxExpiredError",
    "SandboxLostError",
    "Session",
    "Terminal",
    "TooLargeError",
    "UnauthenticatedError",
    "UnreachableError",
    "UnsupportedError",
    "Watch",
    "models",
]
