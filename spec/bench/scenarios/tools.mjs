// The built-in tools, many at a time and on large inputs.
import assert from "node:assert/strict";
import { rgPath } from "@vscode/ripgrep";
import { conversed, timed } from "../meters.mjs";
import { inOrder } from "../model.mjs";
import { inTerminal } from "../terminal.mjs";
import { source, times } from "../texts.mjs";

/** Has the model make these batches of calls, one a turn. Each result must hold the text that its call `expects`. */
export async function called(box, batches, ...args) {
  box.model.script = inOrder(...batches.map((calls) => ({ calls })));
  const figures = await conversed(box, ...args, "-p", "go");
  const results = box.model.results();
  for (const [n, { expects = "" }] of batches.flat().entries())
    assert.ok(results[n]?.includes(expects), `Result ${n} lacks ${expects}: ${results[n]}`);
  return figures;
}

async function inLargeTree(box, { fixtures, scaled }) {
  box.cwd = await fixtures.repository(scaled(100_000));
}

const search = (name, pattern) => ({
  prepare: inLargeTree,
  measure: (box) => called(box, [[{ name, args: { pattern }, expects: "needleЖ.ts" }]], "--tools", name),
});

export const TOOLS = {
  batch: {
    measure(box, { scaled }) {
      const calls = times(scaled(100), (n) => ({ name: "read", args: { path: `f${n}.ts` }, expects: `value${n}_0` }));
      for (const [n, { args }] of calls.entries()) box.write(args.path, source(5, n));
      return called(box, [calls]);
    },
  },

  bash: {
    measure: (box, { scaled }) =>
      called(
        box,
        times(scaled(100), (n) => [{ name: "bash", args: { command: `echo $((${n} * 7))` }, expects: `${n * 7}` }]),
      ),
  },

  grep: search("grep", "needle"),

  /** The search of `grep` with no agent around it, which neither can beat. */
  ripgrep: {
    notInPi: true,
    prepare: inLargeTree,
    async measure(box) {
      const figures = await timed(box, [rgPath, "--hidden", "--glob=!.git", "needle", "."]);
      assert.match(figures.stdout, /needleЖ/);
      return figures;
    },
  },

  find: search("find", "needle*.ts"),

  edit: {
    async measure(box, { scaled }) {
      const half = source(scaled(185_000), 0);
      const edits = [{ oldText: "const middle = 1;", newText: "const middle = 2;" }];
      box.write("big.ts", `${half}const middle = 1;\n${half}`);
      const figures = await called(box, [[{ name: "edit", args: { path: "big.ts", edits } }]]);
      assert.ok(box.read("big.ts") === `${half}const middle = 2;\n${half}`, "The file differs.");
      return figures;
    },
  },

  "tui-file": {
    prepare: inLargeTree,
    measure: (box) => inTerminal(box, [], ({ answers, timeAfter }) => timeAfter("see ", () => answers("@needle", "Ж"))),
  },
};
