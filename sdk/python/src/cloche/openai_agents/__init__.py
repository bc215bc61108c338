"""A sandbox provider for the OpenAI Agents SDK. It needs the extra `cloche[openai-agents]`."""

from ._client import ClocheSandboxClient
from ._session import ClocheSandboxSession
from ._state import ClocheSandboxClientOptions, ClocheSandboxSessionState

__all__ = [
    "ClocheSandboxClient",
    "ClocheSandboxClientOptions",
    "ClocheSandboxSession",
    "ClocheSandboxSessionState",
]
