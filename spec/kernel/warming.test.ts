import { from } from "rxjs";
import { expect, test } from "vitest";
import { MemoryJournal, newHeader } from "../../actors/kernel/journal/journal.ts";
import { bareEnvironment } from "../../actors/sdk/session/environment.ts";
import { Session } from "../../actors/sdk/session/session.ts";
import { policyOf } from "../../actors/workspace/config/policy.ts";
import type { Settings } from "../../actors/workspace/config/settings.ts";
import { emptyReply } from "../../events/content.ts";
import type { ModelRequest, ModelSpec } from "../../events/model.ts";
import { usageOf } from "../../providers/cost.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import { streamEventsOf } from "../../providers/stream-events.ts";
import { VirtualClock } from "../testing/virtual-clock.ts";

const MODEL: ModelSpec = {
  ...{ id: "m", name: "m", provider: "p", api: "a", baseUrl: "", reasoning: false, input: ["text"] },
  ...{ contextWindow: 200_000, maxTokens: 1000, promptCache: { short: 300, long: 3600 } },
  cost: { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
};

/** A session on a virtual clock that has answered one prompt of 50,000 tokens. */
async function answered({ model = MODEL, settings = {} as Settings, cacheRead = 50_000, maxCost = 0 } = {}) {
  const clock = new VirtualClock(1_000_000);
  const warmedAt: number[] = [];
  const stream = (request: ModelRequest) => {
    if (request.isWarming) warmedAt.push((clock.now() - 1_000_000) / 1000);
    const usage = usageOf(model, { input: 0, output: 1, cacheRead, cacheWrite: 50_000 - cacheRead });
    const content = [{ type: "text" as const, text: "Done." }];
    return from(streamEventsOf({ ...emptyReply(model, clock.now()), content, usage, stopReason: "stop" }));
  };
  const models = {
    accessTo: async () => ({ env: {} }),
    wireApi: async () => ({ encode: encodeScripted, stream }),
    find: async () => model,
    secrets: () => [],
  };
  const policy = (model?: ModelSpec) => ({
    ...policyOf(settings, model),
    limits: { maxCost, maxTurns: 0, maxTimeMs: 0 },
  });
  const environment = bareEnvironment({ cwd: "/", clock, models, policy });
  const session = new Session(new MemoryJournal(newHeader({ cwd: "/" })), environment);
  await session.open();
  session.setModel(model);
  await session.prompt("word ".repeat(40_000));
  const wait = async (timers = 100) => {
    for (let left = timers; left > 0 && clock.tick(); left--) await new Promise((resolve) => setImmediate(resolve));
    return warmedAt;
  };
  return { session, wait };
}

test("an idle session is kept warm while that is expected to pay, each time is counted, and then no timer is left", async () => {
  const { session, wait } = await answered();
  expect(session.isIdle).toBe(true);
  // A miss costs 24 warmings, and the nth is worth it while 24 * 0.25 / n is above 1.
  expect(await wait()).toEqual([270, 540, 810, 1080, 1350]);
  expect(session.usage.cacheRead).toBe(6 * 50_000);
  expect(session.charts).toEqual({ session: "open.idle" });
});

test.each([
  ["it is off", { settings: { cacheWarming: "off" as const } }],
  ["it is for runs only", { settings: { cacheWarming: "streaming" as const } }],
  ["the cache has no known lifetime", { model: { ...MODEL, promptCache: undefined } }],
  ["the cache has no price", { model: { ...MODEL, cost: { ...MODEL.cost, cacheRead: 0 } } }],
])("nothing is sent when %s", async (_when, setup) => {
  expect(await (await answered(setup)).wait()).toEqual([]);
});

test("warming ends at the cost limit of the last prompt", async () => {
  // The reply and each warming cost one cent.
  expect(await (await answered({ maxCost: 0.025 })).wait()).toEqual([270, 540]);
  expect(await (await answered({ maxCost: 0.005 })).wait()).toEqual([]);
});

test("a warming that finds nothing cached is the last", async () => {
  expect(await (await answered({ cacheRead: 0 })).wait()).toEqual([270]);
});

test("a request that will not be extended is not kept warm", async () => {
  const { session, wait } = await answered();
  await session.undo();
  expect(await wait()).toEqual([]);
});

test("a hook has the last word", async () => {
  const { session, wait } = await answered();
  const actions: string[] = [];
  session.addHooks({ name: "h", beforeWarming: ({ action }) => ({ warm: actions.push(action) < 8 }) });
  expect(await wait()).toHaveLength(7);
  expect(actions.slice(4, 6)).toEqual(["warm", "stop"]);
});

test("the hour's lifetime is chosen where reading is dear", () => {
  const retentionAt = (cacheRead: number) =>
    policyOf({}, { ...MODEL, cost: { ...MODEL.cost, cacheRead } }).cacheRetention;
  expect([0.2, 0.4, 1].map(retentionAt)).toEqual(["short", "short", "long"]);
});
