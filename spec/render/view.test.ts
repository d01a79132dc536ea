import fc from "fast-check";
import { expect, test } from "vitest";
import type { Entry } from "../../events/entries.ts";
import { EMPTY, itemsOf, type Sequence, withItem } from "../../projections/view/sequence.ts";
import { call, reply, result, staged, user } from "./support.ts";

const itemsIn = ({ view }: ReturnType<typeof staged>) => itemsOf(view.getSnapshot().context.items);

test("a sequence behaves as an array, and its earlier versions do not change", () => {
  fc.assert(
    fc.property(fc.nat(1200), fc.array(fc.nat()), (length, changes) => {
      const model = Array.from({ length }, (_, n) => n);
      const before = model.reduce<Sequence<number>>((list, n) => withItem(list, n, n), EMPTY);
      const changed = [...model];
      let after = before;
      for (const change of changes) {
        const index = change % (changed.length + 1);
        changed[index] = -1;
        after = withItem(after, index, -1);
      }
      expect([itemsOf(before), itemsOf(after)]).toEqual([model, changed]);
    }),
    { seed: 1, numRuns: 30, examples: [[1024, [1024]]] },
  );
});

test("a session that is opened shows what it showed live", () => {
  const messages = [
    user("hi"),
    reply([{ type: "text", text: "Look" }, call("a", "ls", {})]),
    result("a", "x", { durationMs: 4 }),
  ];
  const live = staged();
  live.say(messages[0]!);
  live.update({ type: "text_delta", contentIndex: 0, delta: "Lo" });
  live.update({ type: "toolcall_start", contentIndex: 1, id: "a", toolName: "ls" });
  live.say(messages[1]!);
  live.send({ type: "tool_execution_start", toolCallId: "a", toolName: "ls", args: {} });
  live.say(messages[2]!);

  const opened = staged();
  const entries = messages.map(
    (message, n): Entry => ({ type: "message", message, id: `${n}`, parentId: null, at: 0 }),
  );
  opened.view.trigger.opened({ entries });
  expect(opened.rows()).toEqual(live.rows());
  expect(opened.text()).toMatch(/hi\s+Look\s+✓ ls \. {2}1 item +4ms$/);
});

test("a delta changes its own item and no other", () => {
  const stage = staged();
  stage.say(user("hi"));
  stage.update({ type: "text_delta", contentIndex: 0, delta: "a" });
  const [prompt] = itemsIn(stage);
  stage.update({ type: "text_delta", contentIndex: 0, delta: "b" });
  expect(itemsIn(stage)[0]).toBe(prompt);
  expect(itemsIn(stage)[1]).toEqual({ kind: "text", text: "ab", live: true });
});

test("the finished reply replaces what streamed, also when it has fewer blocks", () => {
  const stage = staged();
  stage.update({ type: "thinking_start", contentIndex: 0 });
  stage.update({ type: "text_delta", contentIndex: 1, delta: "Draft" });
  expect(stage.text()).toContain("Draft");
  stage.say(reply("Final"));
  expect(stage.text()).toBe("Final");
});

test("an abort is reported once, and leaves nothing running", () => {
  const stage = staged();
  stage.send({ type: "agent_start" });
  stage.say(reply([call("a", "bash", { command: "sleep 9" })], { stopReason: "aborted" }));
  stage.send({ type: "agent_settled", aborted: true, outcome: "aborted" });
  expect(itemsIn(stage)).toMatchObject([{ status: "unanswered" }, { kind: "notice", text: "Aborted." }]);
  expect(stage.view.getSnapshot().context.busy).toBe(false);
});

test("a ! command that ends during a turn is finished at once, and shown once", () => {
  const stage = staged();
  const outcome = { output: "out", exitCode: 0, cancelled: false, truncated: false };
  stage.view.trigger.shellStarted({ command: "ls", at: 0 });
  stage.view.trigger.shellEnded({ outcome });
  expect(stage.text()).toBe("✓ ! ls\n │ out");
  stage.say({ role: "bashExecution", command: "ls", ...outcome, timestamp: 0 });
  expect(itemsIn(stage)).toHaveLength(1);
});
