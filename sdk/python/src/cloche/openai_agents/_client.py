"""Makes and resumes sessions."""

import uuid

from agents.sandbox.manifest import Manifest
from agents.sandbox.session import (
    BaseSandboxClient,
    Dependencies,
    Instrumentation,
    SandboxSession,
    SandboxSessionState,
)
from agents.sandbox.snapshot import SnapshotBase, SnapshotSpec, resolve_snapshot

from .. import AsyncClient
from ._session import ClocheSandboxSession
from ._state import ClocheSandboxClientOptions, ClocheSandboxSessionState


class ClocheSandboxClient(BaseSandboxClient[ClocheSandboxClientOptions | None]):
    """Without a `client`, each session finds the node as `AsyncClient()` does."""

    backend_id = "cloche"
    supports_default_options = True

    def __init__(
        self,
        client: AsyncClient | None = None,
        *,
        instrumentation: Instrumentation | None = None,
        dependencies: Dependencies | None = None,
    ) -> None:
        self._client = client
        self._instrumentation = instrumentation
        self._dependencies = dependencies

    async def create(
        self,
        *,
        snapshot: SnapshotSpec | SnapshotBase | None = None,
        manifest: Manifest | None = None,
        options: ClocheSandboxClientOptions | None = None,
    ) -> SandboxSession:
        options = options or ClocheSandboxClientOptions()
        session_id = uuid.uuid4()
        state = ClocheSandboxSessionState(
            session_id=session_id,
            manifest=self._validate_manifest_for_create(manifest or Manifest()),
            snapshot=resolve_snapshot(snapshot, str(session_id)),
            exposed_ports=options.exposed_ports,
            options=options,
        )
        return await self._open(state)

    async def resume(self, state: SandboxSessionState) -> SandboxSession:
        """Goes on in the same sandbox. If that is gone, a new one gets the state's snapshot."""
        if not isinstance(state, ClocheSandboxSessionState):
            raise TypeError(f"this state is of the provider {state.type!r}, not of Cloche")

        state.assert_path_grants_rebound()
        return await self._open(state)

    async def delete(self, session: SandboxSession) -> SandboxSession:
        """Does as `on_close` says, since the runner calls this at the end of every run."""
        if not isinstance(session._inner, ClocheSandboxSession):
            raise TypeError("this session is not one of Cloche")

        await session._inner.shutdown()
        return session

    def deserialize_session_state(self, payload: dict[str, object]) -> SandboxSessionState:
        return self._deserialize_session_state_payload(payload, ClocheSandboxSessionState)

    async def _open(self, state: ClocheSandboxSessionState) -> SandboxSession:
        session = ClocheSandboxSession(state, self._client)
        await session._ensure_backend_started()
        return self._wrap_session(session, instrumentation=self._instrumentation)
