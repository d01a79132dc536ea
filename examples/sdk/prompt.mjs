// Sends a prompt, and follows the run with a callback and with an Observable. The log stays in memory.
import { createAgent, scriptedModel } from "reprise-agent";
import { scratch } from "./scratch.mjs";

const model = scriptedModel([
  { calls: [{ name: "write", args: { path: "hello.txt", content: "Hello\n" } }] },
  { text: "I wrote hello.txt." },
]);
const agent = await createAgent({ ...scratch(), ...model, noSession: true });
const { session } = agent;

session.subscribe((event) => {
  const update = event.type === "message_update" ? event.assistantMessageEvent : undefined;
  if (update?.type === "text_delta") process.stdout.write(update.delta);
  if (update?.type === "text_end") process.stdout.write("\n");
});
session.events$.subscribe((event) => {
  if (event.type === "tool_execution_start") console.log(`calling ${event.toolName}`);
});

const { outcome } = await session.prompt("Write a greeting.");
console.log(outcome);
await agent.close();
