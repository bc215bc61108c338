"""What a session is asked for, and what is saved of it."""

from typing import Any, Literal

from agents.sandbox.session import BaseSandboxClientOptions, SandboxSessionState
from pydantic import ConfigDict

from ..models import Isolation


class ClocheSandboxClientOptions(BaseSandboxClientOptions):
    """Up to `exposed_ports`, these are the keywords of `Sandbox.create`.

    Variables belong in the manifest's `environment`.
    """

    model_config = ConfigDict(extra="forbid")

    type: Literal["cloche"] = "cloche"

    image: str | None = None
    backend: str | None = None
    min_isolation: Isolation | None = None
    cpus: int | None = None
    memory_mb: int | None = None
    disk_mb: int | None = None
    ttl_seconds: float | None = None
    labels: dict[str, str] | None = None
    wait_seconds: float | None = None
    egress: dict[str, Any] | None = None
    volumes: list[dict[str, Any]] | None = None
    checkpoint: str | None = None
    template: str | None = None
    hibernate_after_seconds: float | None = None
    archive_after_seconds: float | None = None

    exposed_ports: tuple[int, ...] = ()
    """Those that `resolve_exposed_port` may make a preview of."""

    on_close: Literal["delete", "keep", "hibernate"] = "delete"
    """What becomes of the sandbox when its session ends. Unless deleted, `resume` goes on in it."""

    def create_fields(self) -> dict[str, Any]:
        own = ("type", "exposed_ports", "on_close")
        return {name: value for name, value in self if name not in own}


class ClocheSandboxSessionState(SandboxSessionState):
    """It holds no token, nor the node's address."""

    type: Literal["cloche"] = "cloche"
    options: ClocheSandboxClientOptions
    sandbox_id: str | None = None
