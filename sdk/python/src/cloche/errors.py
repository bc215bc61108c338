"""What a call raises when the node refuses it, or cannot be reached."""

from collections.abc import Mapping, Sequence
from typing import Any


class ClocheError(Exception):
    """Each known `code` has a subclass. An unknown one is kept as it is, in this class."""

    code: str = "internal"
    message: str
    retryable: bool
    """Whether the node says that the same request may succeed later."""

    def __init__(self, message: str, *, code: str | None = None, retryable: bool = False) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.message = message
        self.retryable = retryable

    @staticmethod
    def from_failure(failure: Mapping[str, Any]) -> "ClocheError":
        """The exception for the `error` object of a reply."""
        code = failure["code"]
        kind = _KINDS.get(code, ClocheError)
        return kind(failure["message"], code=code, retryable=bool(failure.get("retryable")))


class InvalidArgumentError(ClocheError):
    """The request is malformed, or a value is out of range."""

    code = "invalid_argument"


class UnauthenticatedError(ClocheError):
    """The token is missing or wrong."""

    code = "unauthenticated"


class PermissionDeniedError(ClocheError):
    """The token, the user or the node's limits do not allow this."""

    code = "permission_denied"


class NotFoundError(ClocheError):
    """There is no such sandbox, file, process or the like."""

    code = "not_found"


class ConflictError(ClocheError):
    """The request does not fit the present state of what it names."""

    code = "conflict"


class SandboxExpiredError(ClocheError):
    """The sandbox's lease has ended."""

    code = "sandbox_expired"


class SandboxLostError(ClocheError):
    """The sandbox's machine died."""

    code = "sandbox_lost"


class TooLargeError(ClocheError):
    """Something is over a size limit, or the sandbox's disk is full."""

    code = "too_large"


class UnsupportedError(ClocheError):
    """The host, the backend or the image cannot give what was asked for."""

    code = "unsupported"


class ImageUnavailableError(ClocheError):
    """The image is unknown, or could not be built."""

    code = "image_unavailable"


class QuotaExceededError(ClocheError):
    """The tenant has used up a quota, or is over its rate of requests."""

    code = "quota_exceeded"


class InternalError(ClocheError):
    """The node or the guest is at fault, or the reply was not a node's."""

    code = "internal"


class NoCapacityError(ClocheError):
    """The node, its disk or the sandbox is full."""

    code = "no_capacity"


class UnreachableError(ClocheError):
    """No connection could be made, or it broke. In that case the node may have done the work."""

    code = "unreachable"


class CallTimeoutError(ClocheError):
    """The call outlasted the client's `timeout`, and the client hung up."""

    code = "timeout"


class CallCancelledError(ClocheError):
    """The stream was closed before its end, perhaps by another thread or task."""

    code = "cancelled"


class IncompleteError(ClocheError):
    """Some nodes of a cluster did not answer a listing, or a delete by labels."""

    code = "incomplete"
    partial: Sequence[Any] = ()
    """What the call would have returned, from the nodes that did answer."""


_KINDS = {kind.code: kind for kind in ClocheError.__subclasses__()}
