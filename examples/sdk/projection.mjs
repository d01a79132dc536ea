// Folds a projection of its own, live and again from the file, and replays that file through the charts.
import { createAgent, Replay, readLog, scriptedModel } from "reprise-agent";
import { scratch } from "./scratch.mjs";

/** Counts the calls that ran, and those of them that failed. */
function countCalls({ ran, failed }, { event }) {
  if (event.type !== "tool.finished") return { ran, failed };
  return { ran: ran + 1, failed: failed + (event.result.isError ? 1 : 0) };
}
const NONE = { ran: 0, failed: 0 };

const bash = { name: "bash", args: { command: "true" } };
const model = scriptedModel([{ calls: [bash, bash, { name: "read", args: { path: "none" } }] }, { text: "Done." }]);
const agent = await createAgent({ ...scratch(), ...model });
const { session } = agent;

await session.idle();
let live = [...session.records()].reduce(countCalls, NONE);
session.onRecord((record) => {
  live = countCalls(live, record);
});
await session.prompt("Look around.");
await agent.close();
console.log("live", live);

readLog(session.path ?? "", (log) => {
  const records = [...log.records()];
  const replay = new Replay(log.header);
  console.log("saved", records.reduce(countCalls, NONE));
  console.log("divergences", records.filter((record) => replay.next(record).divergence).length);
});
