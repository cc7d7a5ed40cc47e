// Plays a plan from test_clients.py with the TypeScript SDK, and prints what happened.

import { rename } from "node:fs/promises";

const plan = JSON.parse(process.argv[2]);
const prompts = [];

const isFirstMajor = plan.client === "typescript-1";
const { Client } = await import(
  isFirstMajor ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client"
);
const { StdioClientTransport } = await import(
  isFirstMajor ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio"
);
const elicitation = isFirstMajor
  ? (await import("@modelcontextprotocol/sdk/types.js")).ElicitRequestSchema
  : "elicitation/create";

let onChanged;
const laterTools = new Promise((resolve, reject) => {
  onChanged = (error, tools) => (error ? reject(error) : resolve(tools));
});
const client = new Client(
  { name: "tests", version: "1" },
  {
    capabilities: { elicitation: { form: {} } },
    listChanged: { tools: { onChanged } },
    versionNegotiation: { mode: plan.modern ? "auto" : "legacy" },
  },
);
client.setRequestHandler(elicitation, ({ params }) => {
  prompts.push(params.message);
  return plan.answers[prompts.length - 1];
});

const transport = new StdioClientTransport(plan.server);
// The first major version tells only its transport which revision was agreed.
let version;
if (isFirstMajor) transport.setProtocolVersion = (agreed) => (version = agreed);
await client.connect(transport);
version ??= client.getNegotiatedProtocolVersion();

const names = (tools) => tools.map((tool) => tool.name);
const tools = names((await client.listTools()).tools);
const results = {};
for (const [label, [name, args]] of Object.entries(plan.calls)) {
  results[label] = await client.callTool({ name, arguments: args });
}
await rename(...plan.rename);
const later_tools = names(await laterTools);
await client.close();
console.log(JSON.stringify({ version, tools, results, prompts, later_tools }));
