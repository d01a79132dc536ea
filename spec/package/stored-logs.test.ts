import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Replay } from "../../actors/archive/replay.ts";
import { createAgent, foldLog, messageText, readLog, scriptedModel } from "../../actors/index.ts";
import { chartOf } from "../../events/actor-names.ts";
import { Event } from "../../events/events.ts";
import { FactBody } from "../../events/facts.ts";
import type { LogRecord } from "../../events/records.ts";
import { requestFault } from "../testing/request-rules.ts";

// Written by releases 0.1.0 and 0.2.0. They are never to be changed: a release with new events adds a log of its own.
const LOGS = [1, 2].map((format) => `spec/fixtures/every-event.format-${format}.jsonl`);

function replayed(path: string, alter = (record: LogRecord) => record) {
  return readLog(path, (log) => {
    const replay = new Replay(log.header);
    return Array.from(log.records(), (record) => replay.next(alter(record)));
  });
}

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

test.each(LOGS)("%s replays, whichever charts wrote it", (path) => {
  expect(replayed(path).flatMap(({ divergence }) => divergence ?? [])).toEqual([]);
});

test("the log of format 1 replays as foreign, with every turn's request rebuilt", () => {
  const all = replayed(LOGS[0]!);
  expect(all.filter(({ isForeign }) => !isForeign)).toEqual([]);
  const requests = all.flatMap(({ record: { event }, request, isUnchecked }) =>
    event.type === "request.built"
      ? `${chartOf(event.actor)} ${request && !isUnchecked ? "rebuilt" : "unchecked"}`
      : [],
  );
  expect(new Set(requests)).toEqual(new Set(["turn rebuilt", "summary unchecked"]));
});

test.each(LOGS)("an altered prompt in %s is caught", (path) => {
  const all = replayed(path, (record) => JSON.parse(JSON.stringify(record).replace("prompt-1 ", "altered ")));
  expect(all.find(({ divergence }) => divergence)?.divergence?.what).toBe("the request's digest");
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
