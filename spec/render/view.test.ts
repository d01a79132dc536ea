import fc from "fast-check";
import { expect, test } from "vitest";
import { EMPTY, itemsOf, type Sequence, withItem } from "../../projections/view/sequence.ts";
import { call, reply, staged, user } from "./support.ts";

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
  stage.send({ type: "trace.started", actor: "trace:1" });
  stage.say(reply([call("a", "bash", { command: "sleep 9" })], { stopReason: "aborted" }));
  stage.send({ type: "trace.settled", actor: "trace:1", outcome: "aborted" });
  expect(itemsIn(stage)).toMatchObject([{ status: "unanswered" }, { kind: "notice", text: "Aborted." }]);
  expect(stage.view.getSnapshot().context.busySince).toBeUndefined();
});

test("a ! command that ends during a turn is finished at once, and shown once, also if it is opened meanwhile", () => {
  const stage = staged();
  const message = { role: "bashExecution", command: "ls", output: "out", exitCode: 0 };
  stage.send({ type: "shell.started", command: "ls" }, { type: "shell.finished", actor: "shell:1", message });
  expect(stage.text()).toBe("✓ ! ls\n │ out");
  stage.view.trigger.opened({ session: stage.view.getSnapshot().context.session! });
  expect(stage.text()).toBe("✓ ! ls\n │ out");
  stage.send({ type: "messages.delivered", actor: "session", ids: [2] });
  expect(itemsIn(stage)).toHaveLength(1);
});
