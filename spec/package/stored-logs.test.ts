import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createAgent, foldLog, messageText, readLog, scriptedModel } from "../../actors/index.ts";
import { Event } from "../../events/events.ts";
import { FactBody } from "../../events/facts.ts";
import { requestFault } from "../testing/request-rules.ts";

// Written by release 0.1.0. It is never to be changed: a release with new events adds a log of its own to this list.
const LOGS = ["spec/fixtures/every-event.format-1.jsonl"];

test("the stored logs use every type of event and fact", () => {
  const records = LOGS.flatMap((path) => readLog(path, (log) => [...log.records()]));
  const used = new Set(records.flatMap(({ event, facts = [] }) => [event, ...facts].map(({ type }) => type)));
  expect(
    [...Event.anyOf, ...FactBody.anyOf]
      .map(({ properties }) => properties.type.const)
      .filter((type) => !used.has(type)),
  ).toEqual([]);
});

test.each(LOGS)("%s opens whole", async (path) => {
  const { tree, damage } = readLog(path, (log) => ({
    tree: foldLog(log.header, log.records()).tree,
    damage: log.damage,
  }));
  const outline = tree.entries().map((entry) => {
    const what =
      entry.type === "message"
        ? `${entry.message.role} ${JSON.stringify(messageText(entry.message).slice(0, 50))}`
        : entry.type;
    return `${entry.id} < ${entry.parentId} ${what}\n`;
  });
  expect(damage).toEqual([]);
  await expect(outline.join("")).toMatchFileSnapshot(`../../${path.replace(/\.jsonl$/, ".entries.txt")}`);
});

test.each(LOGS)("%s can be continued", async (path) => {
  const folder = mkdtempSync(join(tmpdir(), "reprise-stored-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(path, join(folder, "log.jsonl"));
  const model = scriptedModel((request) => ({ text: requestFault(request) ?? `${request.messages.length > 3}` }));
  const agent = await createAgent({ ...model, cwd: folder, agentDir: folder, session: "log.jsonl" });
  expect(await agent.session.prompt("Go on").finally(() => agent.close())).toMatchObject({
    outcome: "completed",
    text: "true",
  });
});
