"""The async half: cancellation, tasks and streams."""

import asyncio
import hashlib
import random

import anyio
import cloche
import pytest
from cloche import AsyncClient, AsyncSandbox
from harness.waiting import eventually
from sdk_python.support import SLEEPER, live_ids, until_sleepers

pytestmark = pytest.mark.anyio


async def test_a_create_can_be_entered_awaited_or_made_a_task(node):
    async with (
        AsyncSandbox.create() as first,
        await AsyncSandbox.create() as second,
        await asyncio.create_task(AsyncSandbox.create()) as third,
    ):
        assert live_ids(node) == [first.id, second.id, third.id]
    assert live_ids(node) == []


async def test_cancelling_again_and_again_still_deletes_every_sandbox(node):
    started = asyncio.Event()

    async def work():
        async with AsyncSandbox.create() as box, box.fork(2), box.exec_stream(SLEEPER) as run:
            started.set()
            await run.wait()

    task = asyncio.create_task(work())
    await started.wait()
    while task.cancel():
        await asyncio.sleep(0)

    assert task.cancelled()
    assert live_ids(node) == []


async def test_a_cancel_scope_of_anyio_still_deletes_the_sandbox(node):
    with anyio.CancelScope() as scope:
        async with AsyncSandbox.create() as box:
            scope.cancel()
            await box.exec(SLEEPER)

    assert scope.cancelled_caught
    assert live_ids(node) == []


async def test_a_cancellation_at_any_moment_leaves_the_client_whole(box):
    async with AsyncClient() as client:
        same = AsyncSandbox(box.id, client=client)
        for turns in range(40):
            task = asyncio.create_task(same.exec("echo cancelled"))
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            assert (await same.exec(f"echo {turns}")).stdout == f"{turns}\n"


async def test_closing_a_stream_wakes_its_reader_and_kills_the_command(box):
    async with AsyncClient() as client:
        run = await AsyncSandbox(box.id, client=client).exec_stream(SLEEPER)
        reader = asyncio.create_task(run.wait())
        await asyncio.to_thread(until_sleepers, box.id, 1)
        await run.close()

        with pytest.raises(cloche.CallCancelledError):
            await reader
    until_sleepers(box.id, 0)


async def test_an_async_source_flows_beside_the_output():
    pieces = [random.randbytes(1 << 20)] * 24

    async def source():
        for piece in pieces:
            yield piece

    echoed = hashlib.sha256()
    async with AsyncSandbox.create() as box, box.exec_stream("cat", stdin=source()) as run:
        async for output in run:
            echoed.update(output.stdout)
    assert echoed.digest() == hashlib.sha256(b"".join(pieces)).digest()


async def test_an_input_that_never_ends_leaves_no_task():
    async def endless():
        yield b"line\n"
        await asyncio.Event().wait()

    before = asyncio.all_tasks()
    async with AsyncSandbox.create() as box, box.exec_stream("head -1", stdin=endless()) as run:
        assert (await run.wait()).exit_code == 0
    assert asyncio.all_tasks() <= before


async def test_a_cancelled_pull_changes_nothing(tmp_path):
    target = tmp_path / "pulled"
    async with AsyncSandbox.create() as box:
        await box.exec("echo small > a; head -c 200M /dev/zero > b")
        pull = asyncio.create_task(box.files.pull_folder(".", target))
        while not pull.done() and not list(target.glob("*/2")):
            await asyncio.sleep(0.001)

        pull.cancel()
        await asyncio.wait([pull])

    assert pull.cancelled()
    await asyncio.to_thread(eventually, lambda: not list(target.iterdir()))
