"""The toolkit, in a real agent with a scripted model."""

import base64

import cloche
import pytest
from cloche import AsyncSandbox, Client, Sandbox
from cloche.langchain import DEFAULT_TOOLS, ClocheToolkit
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

PROMPT = {"messages": [("user", "Go.")]}
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self


def agent_calling(tools, *calls):
    turns = [
        AIMessage("", tool_calls=[{"id": str(number), "name": name, "args": arguments}])
        for number, (name, arguments) in enumerate(calls)
    ]
    return create_agent(ScriptedModel(messages=iter([*turns, "Done."])), tools)


def answers(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def test_an_agent_works_in_the_sandbox_and_hears_of_its_mistakes(box):
    agent = agent_calling(
        ClocheToolkit(sandbox=box).get_tools(),
        ("read_file", {"path": "sum.py"}),
        ("write_file", {"path": "sum.py", "content": "print(6 * 7)"}),
        ("exec", {"command": "python3 sum.py"}),
    )
    missing, written, ran = answers(agent.invoke(PROMPT))

    assert (missing.status, written.status, ran.status) == ("error", "success", "success")
    assert missing.content.startswith("not_found: ")
    assert "42" in ran.content
    assert ran.artifact["exit_code"] == 0
    assert box.files.read_text("sum.py") == "print(6 * 7)"


@pytest.mark.anyio
async def test_an_async_agent_keeps_variables_and_sees_images():
    async with AsyncSandbox.create() as box:
        agent = agent_calling(
            await ClocheToolkit(sandbox=box).aget_tools(),
            ("run_python_cell", {"code": f"dot = {PNG!r}"}),
            ("run_python_cell", {"code": "open('/work/out/dot.png', 'wb').write(dot)"}),
        )
        _, drawn = answers(await agent.ainvoke(PROMPT))

    (image,) = (block for block in drawn.content_blocks if block["type"] == "image")
    assert (image["mime_type"], base64.b64decode(image["base64"])) == ("image/png", PNG)


def test_a_model_can_name_no_other_sandbox(box):
    tools = {tool.name: tool for tool in ClocheToolkit(sandbox=box).get_tools()}
    assert tuple(tools) == DEFAULT_TOOLS
    for tool in tools.values():
        parameters = convert_to_openai_tool(tool)["function"]["parameters"]
        assert "sandbox_id" not in [*parameters["properties"], *parameters.get("required", [])]

    with Sandbox.create() as other:
        assert box.id in tools["exec"].invoke({"command": "hostname", "sandbox_id": other.id})
    with pytest.raises(ValueError, match="create_sandbox"):
        ClocheToolkit(sandbox=box, names=["create_sandbox"]).get_tools()


def test_a_sandboxs_own_token_will_do_and_a_failure_of_the_client_is_raised(box):
    own = Sandbox(box.id, client=Client(token=box.token))
    toolkit = ClocheToolkit(sandbox=own, names=["exec"])
    (tool,) = toolkit.get_tools()
    assert box.id in tool.invoke({"command": "hostname"})

    toolkit.sandbox = own.with_options(timeout=0.1)
    with pytest.raises(cloche.CallTimeoutError):
        tool.invoke({"command": "sleep 3000"})
