import { expect, test } from "vitest";
import { asContent, textOf } from "../../events/content.ts";
import { createReadTool } from "../../tools/read/tool.ts";

test("a line that is longer than a page comes back from the log in pieces, with nothing lost", async () => {
  const whole = `first\n${Array.from({ length: 3000 }, (_, n) => `é${n}😀`).join()}\nlast`;
  const context = {
    model: { contextWindow: 4000 },
    recall: (path) => (path === "log:a" ? asContent(whole) : undefined),
  };
  const pieces = [];
  for (let args = { path: "log:a", offset: 2 }; args.path; ) {
    const text = textOf((await createReadTool(".").execute(args, context)).content);
    expect(text.isWellFormed() && Buffer.byteLength(text) < 6100).toBe(true);
    pieces.push(text.split("\n\n")[0]);
    args = { path: /read (log:\S+)\]$/.exec(text)?.[1] };
  }
  expect(`first\n${pieces.join("")}`).toBe(whole);
});
