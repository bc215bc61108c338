"""A LangChain toolkit for one sandbox. It needs the extra `cloche[langchain]`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from langchain_core.tools import BaseTool, BaseToolkit, StructuredTool, ToolException
from pydantic import ConfigDict

from . import AsyncClient, AsyncSandbox, Client, ClocheError, Sandbox
from .models import Content, Tool, ToolResult

__all__ = ["DEFAULT_TOOLS", "ClocheToolkit"]

DEFAULT_TOOLS = (
    *("exec", "run_python_cell"),
    *("read_file", "write_file", "list_dir"),
    *("start_process", "list_processes", "read_logs", "kill_process"),
)

# Other arguments can mend these, so the model is told. Any other error ends the agent's run.
_MISTAKES = frozenset(
    {"conflict", "invalid_argument", "not_found", "permission_denied", "too_large", "unsupported"}
)

_AnyClient = TypeVar("_AnyClient", Client, AsyncClient)
_Answer = tuple[str | list[dict[str, Any]], dict[str, Any]]


class ClocheToolkit(BaseToolkit):
    """The node's own tools, bound to one sandbox so that a model can name no other.

    Each has `invoke` and `ainvoke`, whichever kind `sandbox` is. A tool's structured result is the
    `artifact` of its message. The caller still owns the sandbox, and deletes it.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    sandbox: Sandbox | AsyncSandbox
    names: Sequence[str] = DEFAULT_TOOLS
    """Any of the node's tools that take a `sandbox_id`."""

    def get_tools(self) -> list[BaseTool]:
        with self._connect(Client) as client:
            return self._choose(client.tools.list())

    async def aget_tools(self) -> list[BaseTool]:
        async with self._connect(AsyncClient) as client:
            return self._choose(await client.tools.list())

    def _connect(self, kind: type[_AnyClient]) -> _AnyClient:
        """A client for one call, since an agent may make each on another thread or event loop."""
        link = self.sandbox.client._link
        return kind(
            link.address.url,
            link.address.token,
            ca_file=link.address.ca_file,
            timeout=link.timeout,
            retries=link.retries,
        )

    def _choose(self, offered: list[Tool]) -> list[BaseTool]:
        usable = {
            tool.name: tool
            for tool in offered
            if "sandbox_id" in tool.input_schema.get("properties", {})
        }
        if unknown := [name for name in self.names if name not in usable]:
            raise ValueError(f"the node's tools for a sandbox are {list(usable)}, not {unknown}")
        return [self._bind(usable[name]) for name in self.names]

    def _bind(self, tool: Tool) -> BaseTool:
        bound = {"sandbox_id": self.sandbox.id}

        def run(**arguments: Any) -> _Answer:
            with _telling_the_model(), self._connect(Client) as client:
                return _answer(client.tools.call(tool.name, arguments | bound))

        async def run_async(**arguments: Any) -> _Answer:
            with _telling_the_model():
                async with self._connect(AsyncClient) as client:
                    return _answer(await client.tools.call(tool.name, arguments | bound))

        return StructuredTool(
            name=tool.name,
            description=tool.description,
            args_schema=_without_sandbox_id(tool.input_schema),
            func=run,
            coroutine=run_async,
            response_format="content_and_artifact",
            handle_tool_error=True,
        )


def _without_sandbox_id(schema: dict[str, Any]) -> dict[str, Any]:
    properties = {name: one for name, one in schema["properties"].items() if name != "sandbox_id"}
    required = [name for name in schema.get("required", []) if name in properties]
    return schema | {"properties": properties, "required": required}


@contextmanager
def _telling_the_model() -> Iterator[None]:
    try:
        yield
    except ClocheError as error:
        if error.code not in _MISTAKES:
            raise
        raise ToolException(f"{error.code}: {error.message}") from error


def _answer(result: ToolResult) -> _Answer:
    text = "\n".join(part.text for part in result.content if part.text)
    if result.is_error:
        raise ToolException(text)

    images = [_image_block(part) for part in result.content if part.type == "image"]
    return [{"type": "text", "text": text}, *images] if images else text, result.structured


def _image_block(image: Content) -> dict[str, Any]:
    return {"type": "image", "base64": image.data, "mime_type": image.mime_type}
