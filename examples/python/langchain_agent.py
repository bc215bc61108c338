"""A LangChain agent with a sandbox. Its model is scripted: put a real one in its place."""

from typing import Any

from cloche import Sandbox
from cloche.langchain import ClocheToolkit
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, *_: Any, **__: Any) -> "ScriptedModel":
        return self


call = {"id": "1", "name": "exec", "args": {"command": "echo $((6 * 7)) > answer"}}
model = ScriptedModel(messages=iter([AIMessage("", tool_calls=[call]), "It is in `answer`."]))

with Sandbox.create() as box:
    agent = create_agent(model, ClocheToolkit(sandbox=box).get_tools())
    reply = agent.invoke({"messages": [HumanMessage("Save six times seven in a file.")]})

    print(reply["messages"][-1].content)
    print(box.files.read_text("answer"), end="")
