// A user's program, for any version of the JavaScript SDKs. scenario.py does the same in Python.
// It prints what each step saw, as a line of JSON.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { Sandbox } from "@e2b/code-interpreter";
import * as e2b from "e2b";

const BINARY = Uint8Array.from({ length: 1 << 20 }, (_, index) => index % 256);
const metadata = { job: "a b&c" };

async function raised(kind, promise) {
  const error = await promise.then(
    () => new Error(`there was no ${kind.name}`),
    (reason) => reason,
  );
  if (!(error instanceof kind)) throw error;
  return error;
}

const steps = {
  async info(box) {
    await box.setTimeout(1_000_000);
    const found = await box.getInfo();
    const hundreds = Math.floor((found.endAt - found.startedAt) / 100_000);
    return [found.state, found.metadata, hundreds, await box.isRunning()];
  },

  async listing(box) {
    const other = await Sandbox.create({ metadata });
    const paginator = Sandbox.list({ query: { metadata, state: ["running", "paused"] }, limit: 1 });
    const pages = [];
    while (paginator.hasNext) {
      pages.push((await paginator.nextItems()).map((one) => one.sandboxId));
    }
    await other.kill();
    return JSON.stringify(pages) === JSON.stringify([[other.sandboxId], [box.sandboxId]]);
  },

  async commands(box) {
    const script = "echo $(whoami) $PWD $COLOUR $SIZE; echo é >&2; exit 3";
    const run = box.commands.run(script, { envs: { SIZE: "large" } });
    const error = await raised(e2b.CommandExitError, run);
    const roots = await box.commands.run("pwd", { user: "root" });
    return [error.stdout, error.stderr, error.exitCode, roots.stdout];
  },

  async background(box) {
    const first = await box.commands.run("cat", { background: true, stdin: true });
    const listed = (await box.commands.list()).filter((one) => one.pid === first.pid);
    await first.disconnect();

    const again = await Sandbox.connect(box.sandboxId);
    const second = await again.commands.connect(first.pid);
    await again.commands.sendStdin(first.pid, "typed");
    await again.commands.closeStdin(first.pid);
    return [listed.map((one) => one.args), (await second.wait()).stdout, await second.kill()];
  },

  async terminal(box) {
    const screen = [];
    const handle = await box.pty.create({ rows: 24, cols: 80, onData: (one) => screen.push(one) });
    await box.pty.resize(handle.pid, { rows: 50, cols: 132 });
    await box.pty.sendInput(handle.pid, Buffer.from("stty size; exit\n"));
    await handle.wait();
    return Buffer.concat(screen).includes("50 132");
  },

  async files(box) {
    await box.files.write("in/data", BINARY.buffer, { gzip: true });
    await box.files.write(["a", "b"].map((name) => ({ path: `in/${name}`, data: name })));
    await box.files.rename("in/a", "in/c");
    await box.files.remove("in/b");
    await raised(e2b.NotFoundError, box.files.read("in/b"));
    return [
      Buffer.from(BINARY).equals(await box.files.read("in/data", { format: "bytes" })),
      [await box.files.makeDir("in/folder"), await box.files.makeDir("in/folder")],
      (await box.files.list("in")).map((one) => [one.name, one.type, one.owner]),
      (await box.files.getInfo("in/data")).size,
    ];
  },

  async watch(box) {
    await box.files.makeDir("watched/inner");
    const events = [];
    const options = { recursive: true };
    const watcher = await box.files.watchDir("watched", (one) => events.push(one), options);
    await box.files.write("watched/inner/new", "text");

    while (events.length < 2) await sleep(10);
    await watcher.stop();
    return events.map((event) => [event.type, event.name]);
  },

  async signed_urls(box) {
    const body = new FormData();
    body.append("file", new Blob(["sent"]));
    assert.equal((await fetch(await box.uploadUrl("signed"), { method: "POST", body })).status, 200);
    return (await fetch(await box.downloadUrl("signed", { useSignatureExpiration: 60 }))).text();
  },

  async code(box) {
    await box.runCode("x = 6");
    const cell = await box.runCode("print('größe'); x * 7");
    const rich = await box.runCode("type('Rich', (), {'_repr_html_': lambda _: '<hr>'})()");

    const context = await box.createCodeContext({ cwd: "/tmp" });
    const apart = await box.runCode("x", { context });
    await box.removeCodeContext(context);
    return [cell.text, cell.logs.stdout, rich.results[0].html, apart.error.name];
  },

  async snapshots(box) {
    await box.files.write("note", "kept");
    const { snapshotId } = await box.createSnapshot();
    const copy = await Sandbox.create(snapshotId);
    const note = await copy.files.read("note");
    await copy.kill();
    return [note, await Sandbox.deleteSnapshot(snapshotId)];
  },

  async metrics(box) {
    return (await box.getMetrics()).map((one) => 0 < one.memUsed && one.memUsed < one.memTotal);
  },

  async network(box) {
    await box.updateNetwork({ allowOut: ["a.example.test"], denyOut: [e2b.ALL_TRAFFIC] });
    return (await box.getInfo()).network.allowOut;
  },

  async refusals(box) {
    await raised(e2b.AuthenticationError, Sandbox.create({ apiKey: "e2b_00" }));
    await raised(e2b.TimeoutError, box.commands.run("sleep 600", { timeoutMs: 300 }));
    return (await raised(e2b.SandboxError, box.pause())).message.includes("namespace");
  },

  async kill(box) {
    const killed = await box.kill();
    await raised(e2b.NotFoundError, box.getInfo());
    await raised(e2b.SandboxError, box.commands.run("true"));
    return [killed, await box.isRunning(), await Sandbox.kill(box.sandboxId)];
  },
};

const box = await Sandbox.create({ metadata, envs: { COLOUR: "teal" } });
for (const [name, step] of Object.entries(steps)) {
  const seen = await step(box).catch((error) => error.stack);
  console.log(JSON.stringify([name, seen]));
}
