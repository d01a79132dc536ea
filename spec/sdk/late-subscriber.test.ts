import { expect, test } from "vitest";
import { Subscribers } from "../../actors/sdk/session/subscribers.ts";
import type { News } from "../../projections/news.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { call, calling } from "../support/helpers.ts";
import { DONE, inOrder, isSummary, makeProject } from "../support/project.ts";

const READ = calling(call("read", { path: "a" }));

test.each([
  ["two plain runs", [READ, DONE, READ, DONE]],
  ["a reply that fails", [READ, { status: 400 }, DONE]],
  ["a retry", [READ, { status: 529 }, READ, DONE, DONE]],
  ["a compaction", [READ, DONE, READ, { status: 400, message: "prompt is too long" }, DONE]],
])("the first subscriber hears what an earlier one would from then on, whenever it joins %s", async (_, replies) => {
  const next = inOrder(...replies);
  const project = await makeProject((request) => (isSummary(request) ? { text: "## Goal\nGo on." } : next()));
  project.write("a", "text");
  const { session } = await project.open();
  const { state } = session;
  const told: News[] = [];
  session.follow((news) => told.push(news));
  await session.prompt("One");
  await session.prompt("Two");

  const heard = (joinsAt: number, listensFrom: number) => {
    const subscribers = new Subscribers(state, expect.unreachable);
    const events: PublicEvent[] = [];
    for (const [index, news] of told.entries()) {
      if (index === joinsAt) subscribers.add((event) => events.push(event));
      if (index === listensFrom) events.length = 0;
      subscribers.hear(news);
    }
    return events;
  };
  expect(heard(0, 0).filter(({ type }) => type === "agent_settled")).toHaveLength(2);
  for (const at of told.keys()) expect(heard(at, at), `from ${at}`).toEqual(heard(0, at));
});
