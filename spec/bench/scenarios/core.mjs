// What every user meets every day.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { conversed } from "../meters.mjs";
import { FINISHED, inOrder } from "../model.mjs";
import { inTerminal } from "../terminal.mjs";
import { markdown, source } from "../texts.mjs";

/** Has the model read a file in each turn. `reply` is the rest of what it says. */
export async function readFiles(box, turns, lines, reply = { text: "Reading on." }) {
  for (let n = 0; n < 50; n++) box.write(`f${n}.ts`, source(lines, n));
  let turn = 0;
  box.model.script = ({ raw }) => {
    // A request without tools asks for a summary.
    if (!raw.includes('"tools":[{')) return { text: "## Goal\nRead the files." };
    if (turn++ >= turns) return FINISHED;
    return { ...reply, calls: [{ name: "read", args: { path: `f${turn % 50}.ts`, limit: 1000 + turn } }] };
  };
  const figures = await conversed(box, "-p", "read everything");
  assert.equal(turn, turns + 1);
  assert.match(box.model.results().at(-1), new RegExp(`value${turns % 50}_${lines - 1} `));
  box.model.script = () => FINISHED;
  return figures;
}

const longSession = (box, { scaled }) => readFiles(box, scaled(2000), 400);

export const CORE = {
  start: { measure: (box) => conversed(box, "-p", "hello") },

  turns: { measure: (box, { scaled }) => readFiles(box, scaled(300), 36) },

  stream: {
    prepare(box, { scaled }) {
      const reply = { text: `${markdown(scaled(1300))}FINISHED`, chunk: 4 };
      box.model.script = () => reply;
    },
    measure: (box) => conversed(box, "--mode", "json", "explain"),
  },

  bigwrite: {
    async measure(box, { scaled }) {
      const content = source(scaled(1900), 0);
      rmSync(join(box.cwd, "big.ts"), { force: true });
      box.model.script = inOrder({ calls: [{ name: "write", args: { path: "big.ts", content } }], chunk: 16 });
      const figures = await conversed(box, "-p", "write it");
      assert.ok(box.read("big.ts") === content, "The file differs.");
      return figures;
    },
  },

  flood: {
    async measure(box, { scaled }) {
      const lines = scaled(20_000_000);
      // The whole output is kept in a temporary file.
      box.empty(box.temporary);
      box.model.script = inOrder({ calls: [{ name: "bash", args: { command: `seq ${lines}` } }] });
      const figures = await conversed(box, "-p", "count");
      assert.ok(box.model.results()[0].includes(`\n${lines}`), "The end of the output was not sent.");
      return figures;
    },
  },

  resume: {
    prepare: longSession,
    async measure(box) {
      const figures = await conversed(box, "-c", "-p", "go on");
      assert.ok(box.model.results().length, "The history was not sent.");
      return figures;
    },
  },

  "tui-start": { measure: (box) => inTerminal(box, [], ({ start }) => start) },

  "tui-resume": {
    prepare: longSession,
    measure: (box) =>
      inTerminal(box, ["-c"], async ({ start, answers, timeAfter }) => {
        box.model.script = () => ({ text: "Ψ" });
        await timeAfter("go on", () => answers("\r", "Ψ"));
        assert.ok(box.model.results().length, "The history was not sent.");
        return start;
      }),
  },

  "tui-stream": {
    measure(box, { scaled }) {
      box.model.script = () => ({ text: `${markdown(scaled(100))}Ψ`, chunk: 16, delayMs: 2 });
      return inTerminal(box, [], ({ answers, timeAfter }) => timeAfter("explain", () => answers("\r", "Ψ")));
    },
  },
};
