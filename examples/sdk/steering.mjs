// Steers a run, queues a follow-up, and aborts another run.
import { createAgent, messageText, scriptedModel } from "reprise-agent";
import { scratch } from "./scratch.mjs";

const bash = (command) => ({ calls: [{ name: "bash", args: { command } }] });
const model = scriptedModel([bash("echo 3 failures"), { text: "Fixed one." }, { text: "Noted." }, bash("sleep 600")]);
const agent = await createAgent({ ...scratch(), ...model, noSession: true });
const { session } = agent;

// The loop waits for a listener, so these are queued while the call is still to run.
const stopListening = session.subscribe(async (event) => {
  if (event.type !== "tool_execution_start") return;
  await session.followUp("Then note it in the changelog.");
  await session.steer("Only the first one.");
});
await session.prompt("Fix the tests.");
stopListening();
for (const message of session.messages) if (message.role === "user") console.log(messageText(message));

session.subscribe((event) => event.type === "tool_execution_start" && session.abort());
console.log((await session.prompt("Run the slow tests.")).outcome);
await agent.close();
