// Adds a tool, guards calls and results with hooks, and answers an approval.
import { createAgent, defineTool, scriptedModel, Type, textOf, textResult } from "reprise-agent";
import { scratch } from "./scratch.mjs";

const ticket = defineTool({
  name: "ticket",
  description: "Look up a ticket by its number",
  parameters: Type.Object({ number: Type.Integer() }),
  access: "read",
  execute: async ({ number }) => textResult(`Ticket ${number}, from someone@example.com: the total is wrong.`),
});

const calls = [
  { name: "ticket", args: { number: 7 } },
  { name: "write", args: { path: "package-lock.json", content: "{}" } },
  { name: "bash", args: { command: "echo published" } },
];

const agent = await createAgent({
  ...scratch(),
  ...scriptedModel([{ calls }, { text: "Done." }]),
  customTools: [ticket],
  hooks: {
    beforeToolCall: ({ args }) =>
      args.path === "package-lock.json" ? { block: true, reason: "Only npm writes the lockfile." } : undefined,
    afterToolCall: ({ result }) => textResult(textOf(result.content).replace(/\S+@[\w.]+/g, "a customer")),
  },
  settings: { permissions: { ask: ["bash"] } },
  canAsk: true,
});
const { session } = agent;

session.subscribe(async (event) => {
  if (event.type === "approval_request") await session.decide(event.call, { allow: false, reason: "Not today." });
  if (event.type === "turn_end") for (const { content } of event.toolResults) console.log(textOf(content));
});
await session.prompt("See to ticket 7.");
await agent.close();
