// Drives the built reprise for the client scenarios of @modelcontextprotocol/conformance, as a user would: it signs in
// when it is told to, and has a scripted model call every tool. See docs/mcp.md.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent, scriptedModel } from "../../dist/index.cjs";

const MAX_SIGN_INS = 3;
const SAMPLES = { number: 2, integer: 2, string: "text", boolean: true };

// The suite's authorization page needs no browser, so none must be found.
process.env.PATH = "";
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  clientMetadataUrl: "https://conformance-test.local/client-metadata.json",
};
const protocol = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION === "2026-07-28" ? "2026-07-28" : "auto";

function callsFor(tools) {
  const given = context.toolCalls?.map(({ name, arguments: args }) => ({ name: `mcp__suite__${name}`, args }));
  const focal = tools.find(({ name }) => name.endsWith("2020_12_tool"));
  if (focal) return [{ name: "mcp__suite__json_schema_echo", args: { schema: focal.parameters } }];
  const sample = ({ properties = {} }) => Object.entries(properties).map(([name, { type }]) => [name, SAMPLES[type]]);
  return given ?? tools.map(({ name, parameters }) => ({ name, args: Object.fromEntries(sample(parameters)) }));
}

const said = [];
const folder = mkdtempSync(join(tmpdir(), "reprise-conformance-"));
const agent = await createAgent({
  cwd: folder,
  agentDir: folder,
  noBuiltinTools: true,
  mcpServers: { suite: { url: process.argv.at(-1), exposure: "direct", timeout: 10, oauth, protocol } },
  ...scriptedModel(({ tools, messages }) =>
    messages.at(-1).role === "user" ? { calls: callsFor(tools), text: "." } : { text: "." },
  ),
  onSession: (session) => session.subscribe(({ type, message }) => void (type === "notice" && said.push(message))),
  ui: {
    select: async (_title, [first]) => first,
    async input(title) {
      if (!/address|URL|paste/i.test(title)) return "";
      await agent.session.idle();
      const page = /http\S+/.exec(said.findLast((text) => text.startsWith("Sign in to")))[0];
      return (await fetch(page, { redirect: "manual" })).headers.get("location") ?? undefined;
    },
  },
});

for (let signIns = 0; ; signIns++) {
  await agent.session.prompt("Call every tool.");
  await agent.session.prompt("/mcp");
  await agent.session.idle();
  if (!said.at(-1).includes("needs sign-in") || signIns === MAX_SIGN_INS) break;
  await agent.session.prompt("/mcp login suite");
}
const results = agent.session.messages.filter(({ role }) => role === "toolResult");
process.stdout.write(`${[...said, ...results.map(({ content }) => content[0].text)].join("\n")}\n`);
await agent.close();
rmSync(folder, { recursive: true });
