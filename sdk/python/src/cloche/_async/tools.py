"""The tools that a node offers to agents, and typed calls of those that run Python."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from .._codec import Fields, decode, segment
from ..models import CellResult, EnvironmentReport, ScriptResult, Tool, ToolResult, Validation
from .group import AsyncGroup
from .link import Call

Result = TypeVar("Result", ScriptResult, CellResult)


class AsyncTools(AsyncGroup):
    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> ToolResult:
        """A call that fails raises. Work that went badly returns, with `is_error`."""
        return await self._link.post(ToolResult, segment(name), arguments)

    async def list(self) -> list[Tool]:
        return await self._link.collect(Tool, "tools", Call("GET"))


class AsyncPython:
    """`dependencies` are PEP 508 requirements. Installing them counts against no timeout."""

    def __init__(self, tools: AsyncTools) -> None:
        self._tools = tools

    async def execute(
        self,
        script: str,
        *,
        dependencies: Sequence[str] | None = None,
        timeout_seconds: float | None = None,
    ) -> ScriptResult:
        """`execute_python`: runs a script in a sandbox that nothing else uses."""
        fields = {"script": script, "dependencies": dependencies}
        return await self._run(ScriptResult, "execute_python", fields, timeout_seconds)

    async def run_cell(
        self,
        code: str,
        *,
        sandbox_id: str | None = None,
        dependencies: Sequence[str] | None = None,
        timeout_seconds: float | None = None,
    ) -> CellResult:
        """`run_python_cell`: runs code in an interpreter that lasts.

        Without `sandbox_id` it makes a sandbox, which the result names and the caller deletes.
        """
        fields = {"code": code, "sandbox_id": sandbox_id, "dependencies": dependencies}
        return await self._run(CellResult, "run_python_cell", fields, timeout_seconds)

    async def validate(
        self, script: str, *, dependencies: Sequence[str] | None = None
    ) -> Validation:
        """`validate_script`: checks syntax and metadata, and runs nothing."""
        fields = {"script": script, "dependencies": dependencies}
        return decode(Validation, (await self._tools.call("validate_script", fields)).structured)

    async def check_environment(self) -> EnvironmentReport:
        """The versions, isolation and limits that scripts really get."""
        return decode(EnvironmentReport, (await self._tools.call("check_environment")).structured)

    async def _run(
        self, model: type[Result], tool: str, fields: Fields, timeout_seconds: float | None
    ) -> Result:
        result = await self._tools.call(tool, {**fields, "timeout_seconds": timeout_seconds})
        return dataclasses.replace(decode(model, result.structured), content=result.content)
