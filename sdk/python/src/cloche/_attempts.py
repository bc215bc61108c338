"""Decides whether a failed request is sent again, and when."""

import enum
import threading

from .errors import ClocheError

DEFAULT_RETRIES = 2

_FIRST_PAUSE_SECONDS = 0.1
_MAX_PAUSE_SECONDS = 5.0


def check_limits(timeout: float | None, retries: int) -> None:
    if not isinstance(timeout, int | float | None):
        raise TypeError(f"`timeout` must be a number of seconds, or None, not {timeout!r}")
    if timeout is not None and not timeout < threading.TIMEOUT_MAX:
        raise ValueError(f"`timeout` cannot be {timeout!r}; None is no limit")
    if not isinstance(retries, int):
        raise TypeError(f"`retries` must be a whole number, not {retries!r}")


class Stage(enum.Enum):
    """How far a failed request got."""

    UNSENT = enum.auto()
    REFUSED = enum.auto()
    BROKEN = enum.auto()  # The node may have done the work.


class Setback(Exception):
    """One failed try of a request."""

    def __init__(self, error: ClocheError, stage: Stage, retry_after: str = "") -> None:
        self.error = error
        self.stage = stage
        self.retry_after = retry_after


class Attempts:
    """The tries of one request.

    It is `replayable` if its body can be sent again, and `repeatable` if doing it twice does no
    more than doing it once.
    """

    def __init__(self, retries: int, *, replayable: bool, repeatable: bool) -> None:
        self._retries = retries
        self._replayable = replayable
        self._repeatable = repeatable
        self._failures = 0
        self.perhaps_done = False

    def pause_after(self, setback: Setback) -> float | None:
        """The seconds to wait before the next try, or None if there must be none."""
        if self._failures >= self._retries or not self._allows(setback):
            return None

        pause = min(_FIRST_PAUSE_SECONDS * 2.0 ** min(self._failures, 16), _MAX_PAUSE_SECONDS)
        self._failures += 1
        self.perhaps_done |= setback.stage is Stage.BROKEN
        return float(setback.retry_after) if setback.retry_after.isdecimal() else pause

    def _allows(self, setback: Setback) -> bool:
        match setback.stage:
            case Stage.UNSENT:
                return True
            case Stage.REFUSED:
                return self._replayable and setback.error.retryable
            case Stage.BROKEN:
                return self._replayable and self._repeatable
