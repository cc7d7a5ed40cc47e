// Plays a plan from test_clients.py with the TypeScript SDK, and prints what happened.

import { rename } from "node:fs/promises";

const plan = JSON.parse(process.argv[2]);
const prompts = [];

const isFirstMajor = plan.client === "typescript-1";
const modules = isFirstMajor
  ? ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/types.js"]
  : ["client", "client/stdio"];
const sdk = {};
for (const name of modules) Object.assign(sdk, await import(`@modelcontextprotocol/${name}`));

let onChanged;
const laterTools = new Promise((resolve, reject) => {
  onChanged = (error, tools) => (error ? reject(error) : resolve(tools));
});
const client = new sdk.Client(
  { name: "tests", version: "1" },
  {
    capabilities: { elicitation: { form: {} } },
    listChanged: { tools: { onChanged } },
    versionNegotiation: { mode: plan.modern ? "auto" : "legacy" },
  },
);
const elicitation = isFirstMajor ? sdk.ElicitRequestSchema : "elicitation/create";
client.setRequestHandler(elicitation, ({ params }) => {
  prompts.push(params.message);
  return plan.answers[prompts.length - 1];
});

const { url, headers } = plan.server;
const transport = url
  ? new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
  : new sdk.StdioClientTransport(plan.server);
// The first major version tells only the transport which revision was agreed.
transport.setProtocolVersion ??= (agreed) => (transport.protocolVersion = agreed);
await client.connect(transport);
const version = isFirstMajor ? transport.protocolVersion : client.getNegotiatedProtocolVersion();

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
