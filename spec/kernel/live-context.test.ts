import fc from "fast-check";
import { expect, test } from "vitest";
import { asContent, emptyReply, NO_USAGE } from "../../events/content.ts";
import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import type { Entry, EntryDraft } from "../../events/entries.ts";
import type { AssistantMessage } from "../../events/messages.ts";
import type { ModelSpec } from "../../events/model.ts";
import { entriesOf, extend, withEntries } from "../../projections/branch.ts";
import { liveContext } from "../../projections/live-context.ts";
import { bulkOf, cacheAnchorsOf } from "../../projections/shelving.ts";
import { foldLog, type SessionState } from "../../projections/state.ts";
import { RUNS } from "../fuzz/fuzz.ts";

const MODEL: ModelSpec = {
  id: "m",
  name: "m",
  api: "anthropic-messages",
  provider: "p",
  baseUrl: "",
  reasoning: true,
  bindsReasoning: true,
  amends: ["tools"],
  input: ["text"],
  cost: { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
  contextWindow: 200_000,
  maxTokens: 1000,
};
const SHELVING = { keepTurns: 2, leastTokens: 50, leastBatch: 100, mostTokens: 600_000 };
const LONG = "long ".repeat(200);
const tool = (name: string) => ({ name, description: LONG, parameters: {} });

type Step = (earlier: Entry[]) => EntryDraft[];

/** Ids and paths repeat, and some replies report no usage. */
const turn = fc
  .record({ call: fc.nat(3), input: fc.constantFrom(0, 400, 9000), failed: fc.nat(9), answered: fc.nat(9) })
  .map(
    ({ call, input, failed, answered }): Step =>
      () => {
        const reply: AssistantMessage = {
          ...emptyReply(MODEL, 1),
          content: [
            { type: "thinking", thinking: "hm", thinkingSignature: "s" },
            { type: "toolCall", id: `c${call}`, name: "read", arguments: { path: `f${call}`, text: LONG } },
          ],
          usage: { ...NO_USAGE, input },
          stopReason: failed ? "toolUse" : "error",
        };
        const result = {
          toolCallId: `c${call}`,
          toolName: "read",
          content: asContent(LONG),
          isError: false,
          timestamp: 2,
        };
        const answer: EntryDraft = { type: "message", message: { role: "toolResult", ...result } };
        return [{ type: "message", message: reply }, ...(answered ? [answer] : [])];
      },
  );
const picked = (earlier: Entry[], places: number[]) => places.map((place) => earlier[place % earlier.length]!.id);
const shelf = fc.array(fc.nat(), { maxLength: 4 }).map(
  (places): Step =>
    (earlier) => {
      const stubs = picked(earlier, places).map((id) => ({ id, at: ["1", "text"], text: "[read log:x]" }));
      return [{ type: "shelf", stubs, tokens: 7 }];
    },
);
const other = fc.nat().chain((place) =>
  fc.constantFrom<Step>(
    () => [{ type: "message", message: { role: "user", content: "Go on", timestamp: 3 } }],
    () => [{ type: "shelf", stubs: [], tokens: 0, clears: true }],
    () => [{ type: "reasoningDrop", signatures: true }],
    (earlier) => [{ type: "contextEdit", targetId: picked(earlier, [place])[0]!, content: null }],
    (earlier) => {
      const tools = earlier.flatMap(({ id, type }) => (type === "tools" ? [tool(id)] : []));
      return [{ type: "tools", tools: [tool("read"), ...tools] }];
    },
  ),
);
const step = fc.oneof({ arbitrary: turn, weight: 6 }, { arbitrary: shelf, weight: 3 }, other);

function reading(state: SessionState) {
  const context = liveContext(state.branch);
  const { forModel, size, brokenAt, lastReply, shelvedTokens, hasAddresses, treated } = context;
  const sent = context.providerMessages(MODEL, false);
  const bulk = [bulkOf(state, MODEL), cacheAnchorsOf(state)];
  return { forModel, size, brokenAt, lastReply, shelvedTokens, hasAddresses, treated, sent, bulk };
}

test("a context that is carried along through shelvings equals that of the reopened session", () => {
  const property = fc.property(fc.array(fc.tuple(step, fc.boolean()), { maxLength: 30, size: "max" }), (steps) => {
    let { state } = foldLog({ format: "reprise", version: 2, id: "s", at: 0, cwd: "/" }, []);
    const policy = { ...DEFAULT_POLICY, canRecall: true, shelving: SHELVING };
    const add = (draft: EntryDraft) => {
      const { branch, activity } = state;
      const entry = { ...draft, id: `e${branch.length}`, parentId: branch.leafId, at: 1 };
      state = { ...state, branch: extend(branch, entry), activity: { ...activity, policy } };
    };
    add({ type: "model", model: MODEL });
    add({ type: "tools", tools: [tool("read")] });
    for (const [draftsAfter, isRead] of steps) {
      draftsAfter(entriesOf(state.branch)).forEach(add);
      const reopened = { ...state, branch: withEntries(state.branch, entriesOf(state.branch)) };
      if (isRead) expect(reading(state)).toEqual(reading(reopened));
    }
  });
  fc.assert(property, RUNS);
});
