"""The provider, under the real Agents SDK with a scripted model."""

import io
import json
import tarfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from agents import RunConfig, Runner
from agents.run_config import SandboxRunConfig
from agents.sandbox import Manifest, SandboxAgent, errors
from agents.sandbox.capabilities import Shell
from agents.sandbox.entries import File
from agents.sandbox.manifest import Environment
from agents.sandbox.snapshot import LocalSnapshotSpec
from agents.sandbox.util.tar_utils import validate_tar_bytes
from agents.testing import ScriptedModel, assistant_message, function_call
from cloche import AsyncClient
from cloche.openai_agents import ClocheSandboxClient, ClocheSandboxClientOptions
from harness.previews import Visitor
from harness.processes import PROMPTLY
from sdk_python.support import SLEEPER, live_ids, until_sleepers

pytestmark = pytest.mark.anyio

MANIFEST = Manifest(
    entries={
        "given.txt": File(content=b"given"),
        "passing.txt": File(content=b"passing", ephemeral=True),
    },
    environment=Environment(value={"GREETING": "hello"}),
)


@asynccontextmanager
async def started(snapshot=None, **options):
    session = await ClocheSandboxClient().create(
        manifest=MANIFEST, snapshot=snapshot, options=ClocheSandboxClientOptions(**options)
    )
    async with session:
        yield session


async def resumed(session):
    """By way of JSON, as another process would."""
    provider = ClocheSandboxClient()
    saved = json.dumps(provider.serialize_session_state(session.state))
    return await provider.resume(provider.deserialize_session_state(json.loads(saved)))


async def test_a_run_works_in_a_sandbox_and_the_next_goes_on_from_its_snapshot(node, tmp_path):
    def shell(line):
        return [function_call("exec_command", {"cmd": line}, call_id=line)]

    model = ScriptedModel(
        [
            shell('echo "$GREETING $(cat given.txt) in $PWD" > made.txt'),
            [assistant_message("Made.")],
            shell("cat made.txt"),
            [assistant_message("Read.")],
        ]
    )
    agent = SandboxAgent(name="a", model=model, capabilities=[Shell()], default_manifest=MANIFEST)

    async with AsyncClient() as client:
        sandbox = SandboxRunConfig(
            client=ClocheSandboxClient(client), snapshot=LocalSnapshotSpec(base_path=tmp_path)
        )
        config = RunConfig(sandbox=sandbox, tracing_disabled=True)
        first = await Runner.run(agent, "Make it.", run_config=config)
        assert (first.final_output, live_ids(node)) == ("Made.", [])

        provider = sandbox.client
        saved = first.to_state().to_json()["sandbox"]["session_state"]
        sandbox.session_state = provider.deserialize_session_state(saved)
        second = await Runner.run(agent, "Read it.", run_config=config)

    assert "hello given in /workspace" in second.to_input_list()[-2]["output"]
    assert live_ids(node) == []


async def test_commands_have_exact_bytes_users_and_timeouts(node):
    (backend,) = (one for one in node.api.info()["backends"] if one["name"] == "namespace")
    user = "nobody" if backend["capabilities"]["users"] else "root"

    async with started() as session:
        result = await session.exec(r"printf '\377'; id -un >&2; exit 3", user=user)
        assert vars(result) == {"stdout": b"\xff", "stderr": f"{user}\n".encode(), "exit_code": 3}

        with pytest.raises(errors.ExecTimeoutError):
            await session.exec("sleep 3000", timeout=0.1)


async def test_files_stay_within_the_workspace():
    async with started() as session:
        await session.write(Path("deep/data"), io.BytesIO(b"\0\xff one\n"))
        assert (await session.read(Path("deep/data"))).read() == b"\0\xff one\n"
        assert await session.read_bounded(Path("deep/data"), max_bytes=2) == b"\0\xff"

        await session.apply_patch({"type": "create_file", "path": "new.txt", "diff": "+patched"})
        assert (await session.exec("cat new.txt")).stdout == b"patched"

        with pytest.raises(errors.WorkspaceReadNotFoundError):
            await session.read(Path("missing"))
        with pytest.raises(errors.WorkspaceArchiveWriteError):
            await session.write(Path("deep"), io.BytesIO())

        await session.exec("ln -s /etc out")
        with pytest.raises(errors.InvalidManifestPathError):
            await session.read(Path("out/passwd"))


async def test_a_terminal_takes_input_and_a_plain_command_does_not():
    async with started() as session:
        asking = 'test -t 0 && read name && echo "$GREETING $name"; exit 7'
        first = await session.pty_exec_start(asking, tty=True, yield_time_s=0)
        assert first.exit_code is None

        last = await session.pty_write_stdin(
            session_id=first.process_id, chars="you\n", yield_time_s=PROMPTLY
        )
        assert (last.process_id, last.exit_code, last.output) == (None, 7, b"you\r\nhello you\r\n")
        with pytest.raises(errors.PtySessionNotFoundError):
            await session.pty_write_stdin(session_id=first.process_id, chars="")

        plain = await session.pty_exec_start(SLEEPER, yield_time_s=0)
        with pytest.raises(RuntimeError, match="stdin is not available"):
            await session.pty_write_stdin(session_id=plain.process_id, chars="x")

        await session.pty_terminate_all()
        until_sleepers(session.state.sandbox_id, 0)


async def test_a_wait_keeps_the_last_mebibyte_of_output():
    async with started() as session:
        for size, first in [(1 << 20, b"!"), ((1 << 20) + 1, b"\0")]:
            line = f"printf !; head -c {size - 1} /dev/zero"
            update = await session.pty_exec_start(line, yield_time_s=PROMPTLY)
            assert (len(update.output), update.output[:1]) == (1 << 20, first)


async def test_only_a_listed_port_is_exposed():
    async with started(exposed_ports=(8000,)) as session:
        # What a command leaves in the background runs on.
        serve = "python3 -um http.server >/tmp/log 2>&1 & until [ -s /tmp/log ]; do sleep .1; done"
        assert (await session.pty_exec_start(serve, yield_time_s=PROMPTLY)).exit_code == 0

        endpoint = await session.resolve_exposed_port(8000)
        visitor = Visitor(f"{endpoint.host}:{endpoint.port}", endpoint.port)
        assert visitor.request("GET", "/given.txt").body == b"given"

        with pytest.raises(errors.ExposedPortUnavailableError):
            await session.resolve_exposed_port(8001)


async def test_a_snapshot_is_portable_and_leaves_out_what_is_ephemeral():
    async with started() as session:
        await session.exec("ln passing.txt twin; ln given.txt a; ln -s given.txt link; mkfifo pipe")
        with await session.persist_workspace() as snapshot:
            raw = snapshot.read()

    validate_tar_bytes(raw)
    with tarfile.open(fileobj=io.BytesIO(raw)) as archive:
        files = {one.name: archive.extractfile(one).read() for one in archive if not one.isdir()}
    assert files == {"a": b"given", "given.txt": b"given", "link": b"given", "twin": b"passing"}


async def test_a_kept_sandbox_is_resumed_as_it_was(node):
    async with started(on_close="keep") as first:
        await first.exec("echo kept > /tmp/outside; echo changed > given.txt")
    await ClocheSandboxClient().delete(first)

    async with await resumed(first) as second:
        assert live_ids(node) == [first.state.sandbox_id]
        assert (await second.exec("cat /tmp/outside given.txt")).stdout == b"kept\nchanged\n"
        assert node.api.token not in second.state.model_dump_json()

        node.api.delete("sandboxes", second.state.sandbox_id).ok(204)
        assert not await second.running()


async def test_a_hibernated_sandbox_wakes_with_its_processes(node):
    async with started(backend="microvm", on_close="hibernate") as first:
        await first.exec("setsid sleep 3000 >/dev/null 2>&1 &")
    assert node.api.get("sandboxes", first.state.sandbox_id).ok()["state"] == "hibernated"

    second = await resumed(first)
    second.state.options = ClocheSandboxClientOptions()
    async with second:
        until_sleepers(second.state.sandbox_id, 1)
    assert live_ids(node) == []
