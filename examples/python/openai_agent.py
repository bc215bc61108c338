"""An OpenAI Agents SDK agent with a sandbox. Its model is scripted: put a real one in its place."""

import asyncio

from agents import RunConfig, Runner
from agents.run_config import SandboxRunConfig
from agents.sandbox import Manifest, SandboxAgent
from agents.sandbox.capabilities import Shell
from agents.sandbox.entries import File
from agents.sandbox.snapshot import NoopSnapshotSpec
from agents.testing import ScriptedModel, assistant_message, function_call
from cloche.openai_agents import ClocheSandboxClient, ClocheSandboxClientOptions

model = ScriptedModel(
    [
        [function_call("exec_command", {"cmd": "python3 sum.py"}, call_id="1")],
        [assistant_message("It ran.")],
    ]
)
agent = SandboxAgent(
    name="Runner of scripts",
    model=model,
    capabilities=[Shell()],
    default_manifest=Manifest(entries={"sum.py": File(content=b"print(6 * 7)")}),
)
sandbox = SandboxRunConfig(
    client=ClocheSandboxClient(),
    options=ClocheSandboxClientOptions(ttl_seconds=600),
    snapshot=NoopSnapshotSpec(),
)

config = RunConfig(sandbox=sandbox, tracing_disabled=True)
result = asyncio.run(Runner.run(agent, "Run sum.py.", run_config=config))

print(result.final_output)
print(str(result.to_input_list()[-2].get("output")).split()[-1])
