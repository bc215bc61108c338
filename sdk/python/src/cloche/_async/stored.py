"""What a node keeps: sandboxes, checkpoints, templates, volumes, tenants and pools."""

from collections.abc import Mapping, Sequence

from .._codec import label_fields, segment
from ..errors import InvalidArgumentError
from ..models import Checkpoint, PoolConfig, PoolStatus, SandboxRecord, Tenant, Volume
from .group import AsyncGroup
from .link import Call


class AsyncSandboxes(AsyncGroup):
    """All of a node's sandboxes. `Sandbox.create` makes one.

    If some nodes of a cluster do not answer, both methods raise `IncompleteError`.
    """

    async def delete(self, *, labels: Mapping[str, str]) -> list[str]:
        """Deletes those that have all of these labels, at least one, and returns their ids."""
        if not labels:
            raise InvalidArgumentError("give at least one label; none would match every sandbox")
        return await self._link.collect(str, "deleted", Call("DELETE", "", label_fields(labels)))

    async def list(
        self, *, labels: Mapping[str, str] | None = None, page_size: int | None = None
    ) -> list[SandboxRecord]:
        """All that have these labels, oldest first."""
        call = Call("GET", "", {**label_fields(labels), "limit": page_size})
        return await self._link.collect(SandboxRecord, "sandboxes", call)


class AsyncSnapshots(AsyncGroup):
    async def get(self, name: str) -> Checkpoint:
        return await self._link.get(Checkpoint, segment(name))

    async def delete(self, name: str) -> None:
        """What was made from it is not harmed."""
        await self._link.fetch(Call("DELETE", segment(name)))


class AsyncCheckpoints(AsyncSnapshots):
    """Each goes by its id, or by a name that no other has. `create_checkpoint` makes one."""

    async def list(
        self, *, sandbox_id: str | None = None, labels: Mapping[str, str] | None = None
    ) -> list[Checkpoint]:
        """Oldest first."""
        call = Call("GET", "", {**label_fields(labels), "sandbox_id": sandbox_id})
        return await self._link.collect(Checkpoint, "checkpoints", call)


class AsyncTemplates(AsyncSnapshots):
    """A sandbox's `create_template` makes one."""

    async def list(self) -> list[Checkpoint]:
        return await self._link.collect(Checkpoint, "templates", Call("GET"))


class AsyncVolumes(AsyncGroup):
    """Named disks that outlive sandboxes."""

    async def create(self, name: str, *, size_mb: int | None = None) -> Volume:
        return await self._link.post(Volume, body={"name": name, "size_mb": size_mb})

    async def get(self, name: str) -> Volume:
        return await self._link.get(Volume, segment(name))

    async def delete(self, name: str) -> None:
        """While a sandbox has it, that is a conflict."""
        await self._link.fetch(Call("DELETE", segment(name)))

    async def list(self) -> list[Volume]:
        """If some nodes of a cluster do not answer, it raises `IncompleteError`."""
        return await self._link.collect(Volume, "volumes", Call("GET"))


class AsyncTenants(AsyncGroup):
    async def list(self) -> list[Tenant]:
        """Their quotas, and what they hold. A tenant gets itself alone."""
        return await self._link.collect(Tenant, "tenants", Call("GET"))


class AsyncPools(AsyncGroup):
    """This node's stocks of warm sandboxes. They need the admin token."""

    async def set(
        self, pools: Sequence[PoolConfig], *, keep_others: bool | None = None
    ) -> list[PoolStatus]:
        """Replaces them all, or with `keep_others` only those of the same shapes.

        That holds until the node restarts. It does not wait for them to fill.
        """
        call = Call("PUT", body={"pools": pools, "keep_others": keep_others})
        return await self._link.collect(PoolStatus, "pools", call)

    async def list(self) -> list[PoolStatus]:
        return await self._link.collect(PoolStatus, "pools", Call("GET"))
