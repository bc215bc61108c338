"""A user's program, for any version of the Python SDKs. scenario.mjs does the same in JavaScript.

Usage: scenario.py sync|async [PROXY]

It prints what each step saw, as a line of JSON.
"""

import asyncio
import inspect
import json
import sys
import traceback

import e2b
import e2b_code_interpreter
import httpx

IS_ASYNC = sys.argv[1] == "async"
OPTIONS = {"proxy": sys.argv[2]} if sys.argv[2:] else {}
Sandbox = e2b_code_interpreter.AsyncSandbox if IS_ASYNC else e2b_code_interpreter.Sandbox

BINARY = bytes(range(256)) * 4096


async def done(value):
    """So that one text serves both SDKs."""
    return await value if inspect.isawaitable(value) else value


async def raised(kind, call):
    try:
        await done(call())
    except kind as error:
        return error
    raise AssertionError(f"there was no {kind.__name__}")


async def output(box, command, **options):
    return (await done(box.commands.run(command, **options))).stdout


async def info(box):
    await done(box.set_timeout(1000))
    found = await done(box.get_info())
    hundreds = (found.end_at - found.started_at).seconds // 100
    return [found.state, found.metadata, hundreds, await done(box.is_running())]


async def listing(box):
    other = await done(Sandbox.create(metadata={"job": "a b&c"}, **OPTIONS))
    paginator = Sandbox.list(e2b.SandboxQuery(metadata={"job": "a b&c"}), limit=1, **OPTIONS)
    pages = []
    while paginator.has_next:
        pages.append([one.sandbox_id for one in await done(paginator.next_items())])
    await done(other.kill())
    return pages == [[other.sandbox_id], [box.sandbox_id]]


async def commands(box):
    script = "echo $(whoami) $PWD $COLOUR $SIZE; echo é >&2; exit 3"
    error = await raised(
        e2b.CommandExitException, lambda: box.commands.run(script, envs={"SIZE": "large"})
    )
    return [error.stdout, error.stderr, error.exit_code, await output(box, "pwd", user="root")]


async def background(box):
    first = await done(box.commands.run("cat", background=True, stdin=True))
    listed = [one.args for one in await done(box.commands.list()) if one.pid == first.pid]
    await done(first.disconnect())

    again = await done(Sandbox.connect(box.sandbox_id, **OPTIONS))
    second = await done(again.commands.connect(first.pid))
    await done(again.commands.send_stdin(first.pid, "typed"))
    await done(again.commands.close_stdin(first.pid))
    return [listed, (await done(second.wait())).stdout, await done(second.kill())]


async def terminal(box):
    screen = []
    size = e2b.PtySize(rows=24, cols=80)
    handle = await done(box.pty.create(size, **({"on_data": screen.append} if IS_ASYNC else {})))
    await done(box.pty.resize(handle.pid, e2b.PtySize(rows=50, cols=132)))
    await done(box.pty.send_stdin(handle.pid, b"stty size; exit\n"))
    await done(handle.wait(**({} if IS_ASYNC else {"on_pty": screen.append})))
    return b"50 132" in b"".join(screen)


async def files(box):
    await done(box.files.write("in/data", BINARY, gzip=True))
    await done(box.files.write_files([{"path": f"in/{name}", "data": name} for name in "ab"]))
    await done(box.files.rename("in/a", "in/c"))
    await done(box.files.remove("in/b"))
    await raised(e2b.NotFoundException, lambda: box.files.read("in/b"))
    return [
        await done(box.files.read("in/data", format="bytes")) == BINARY,
        [await done(box.files.make_dir("in/folder")) for _ in range(2)],
        [[one.name, one.type.value, one.owner] for one in await done(box.files.list("in"))],
        (await done(box.files.get_info("in/data"))).size,
    ]


async def watch(box):
    await done(box.files.make_dir("watched/inner"))
    events = []
    streamed = {"on_event": events.append} if IS_ASYNC else {}
    watcher = await done(box.files.watch_dir("watched", recursive=True, **streamed))
    await done(box.files.write("watched/inner/new", "text"))

    while len(events) < 2:
        events += [] if IS_ASYNC else watcher.get_new_events()
        await asyncio.sleep(0.01)
    await done(watcher.stop())
    return [[event.type.value, event.name] for event in events]


async def signed_urls(box):
    with httpx.Client(**OPTIONS) as client:
        client.post(box.upload_url("signed"), files={"file": b"sent"}).raise_for_status()
        return client.get(box.download_url("signed", use_signature_expiration=60)).text


async def code(box):
    await done(box.run_code("x = 6"))
    cell = await done(box.run_code("print('größe'); x * 7"))
    rich = await done(box.run_code("type('Rich', (), {'_repr_html_': lambda _: '<hr>'})()"))

    context = await done(box.create_code_context(cwd="/tmp"))
    apart = await done(box.run_code("x", context=context))
    await done(box.remove_code_context(context))
    return [cell.text, cell.logs.stdout, rich.results[0].html, apart.error.name]


async def snapshots(box):
    await done(box.files.write("note", "kept"))
    snapshot = (await done(box.create_snapshot())).snapshot_id
    copy = await done(Sandbox.create(snapshot, **OPTIONS))
    note = await done(copy.files.read("note"))
    await done(copy.kill())
    return [note, await done(Sandbox.delete_snapshot(snapshot, **OPTIONS))]


async def metrics(box):
    return [0 < one.mem_used < one.mem_total for one in await done(box.get_metrics())]


async def network(box):
    await done(box.update_network({"allow_out": ["a.example.test"], "deny_out": [e2b.ALL_TRAFFIC]}))
    return (await done(box.get_info())).network["allow_out"]


async def refusals(box):
    await raised(e2b.AuthenticationException, lambda: Sandbox.create(api_key="e2b_00", **OPTIONS))
    await raised(e2b.TimeoutException, lambda: box.commands.run("sleep 600", timeout=0.3))
    return "namespace" in str(await raised(e2b.SandboxException, box.pause))


async def kill(box):
    killed = await done(box.kill())
    await raised(e2b.NotFoundException, box.get_info)
    await raised(e2b.TimeoutException, lambda: box.commands.run("true"))
    return [killed, await done(box.is_running()), await done(box.kill())]


async def main():
    box = await done(Sandbox.create(metadata={"job": "a b&c"}, envs={"COLOUR": "teal"}, **OPTIONS))
    steps = [info, listing, commands, background, terminal, files, watch, signed_urls, code]
    for step in [*steps, snapshots, metrics, network, refusals, kill]:
        try:
            seen = await asyncio.wait_for(step(box), 60)
        except Exception:
            seen = traceback.format_exc()
        print(json.dumps([step.__name__, seen]), flush=True)


asyncio.run(main())
