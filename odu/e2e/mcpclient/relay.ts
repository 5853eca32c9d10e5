// Lets a test drive the official TypeScript MCP client: node relay.ts URL | COMMAND [ARG...]
// Each line of input is {name, arguments}; each line of output is that call's result.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { CallToolRequest } from "@modelcontextprotocol/sdk/types.js";

const [target = "", ...args] = process.argv.slice(2);
const client = new Client({ name: "relay", version: "1" });
await client.connect(
  target.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args, env: process.env as Record<string, string> }),
);
// After this the client holds every answer to its tool's output schema.
await client.listTools();
await client.listResources();
await client.listResourceTemplates();

for await (const line of createInterface({ input: process.stdin })) {
  const call: CallToolRequest["params"] = JSON.parse(line);
  process.stdout.write(`${JSON.stringify(await client.callTool(call))}\n`);
}
await client.close();
