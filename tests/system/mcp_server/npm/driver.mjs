// Lets a test drive the official TypeScript client.
//
// The argument is JSON: {mode, stdio} or {mode, url, headers}. The first line out has the revision
// and the tools. Then each line in is a call, and each line out its result and progress.
import { createInterface } from "node:readline";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const PATIENCE_MS = 300_000;

const { mode, stdio, url, headers } = JSON.parse(process.argv[2]);
const transport = stdio
  ? new StdioClientTransport(stdio)
  : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });

const errors = [];
const client = new Client({ name: "cloche-tests", version: "1" }, { versionNegotiation: { mode } });
client.onerror = (error) => errors.push(String(error));
await client.connect(transport);

const { tools } = await client.listTools();
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools }));

for await (const line of createInterface({ input: process.stdin })) {
  const { call, watched } = JSON.parse(line);
  const progress = [];
  const onprogress = watched ? (report) => progress.push(report.message ?? "") : undefined;
  const result = await client.callTool(call, { onprogress, timeout: PATIENCE_MS });
  console.log(JSON.stringify({ result, progress, errors }));
}
await client.close();
