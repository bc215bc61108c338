"""The pieces in which a streamed command's output arrives."""

import base64
from dataclasses import dataclass

from ._codec import Fields


@dataclass(frozen=True, slots=True)
class Output:
    """Exact bytes of one stream. The other's are empty."""

    stdout: bytes = b""
    stderr: bytes = b""


def output_of(event: Fields) -> Output | None:
    stdout, stderr = (base64.b64decode(event.get(name) or "") for name in ("stdout", "stderr"))
    return Output(stdout, stderr) if stdout or stderr else None
