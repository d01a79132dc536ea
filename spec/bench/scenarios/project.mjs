// The subcommands that read or restore a project's history, and worktrees.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { conversed, timed } from "../meters.mjs";

const FILES = 2000;
const CHANGES = 200;

const ran = (box, ...args) => timed(box, box.command(...args));

/** `check` is given what the command printed, and puts back what it changed. */
const afterWork = (args, check) => ({
  notInPi: true,
  async prepare(box, { fixtures, scaled }) {
    const folder = await fixtures.work(scaled(FILES), scaled(CHANGES));
    box.cwd = join(folder, "project");
    box.env.REPRISE_AGENT_DIR = join(folder, "agent");
  },
  async measure(box, { scaled }) {
    const figures = await ran(box, ...args(box));
    await check(figures.stdout, box, scaled(CHANGES));
    return figures;
  },
});

const copyIn = (box) => join(box.root, "copy");

export const PROJECT = {
  diff: afterWork(
    () => ["diff"],
    (patch, _, changes) => assert.equal(patch.match(/^\+[^+]/gm).length, changes),
  ),

  checkout: afterWork(
    (box) => ["checkout", copyIn(box)],
    (_, box) => {
      assert.equal(box.read(join(copyIn(box), "notes.txt")), box.read("notes.txt"));
      fs.rmSync(copyIn(box), { recursive: true });
    },
  ),

  blame: afterWork(
    () => ["blame", "notes.txt", "--json"],
    (lines, _, changes) => assert.equal(new Set(lines.match(/"record":\d+/g)).size, Math.ceil(changes / 2)),
  ),

  bisect: afterWork(
    () => ["bisect", "--", "! grep -qs FAULT notes.txt"],
    (report) => assert.match(report, /first fails after record \d+:\n.*echo FAULT/),
  ),

  undo: afterWork(
    () => ["undo"],
    async (_, box) => {
      const undone = box.read("notes.txt");
      await ran(box, "undo", "--redo");
      assert.ok(box.read("notes.txt").length > undone.length, "Nothing was taken back.");
    },
  ),

  worktree: {
    notInPi: true,
    async prepare(box, { fixtures, scaled }) {
      box.cwd = await fixtures.repository(scaled(FILES));
    },
    async measure(box) {
      const figures = await conversed(box, "--worktree", "bench", "-p", "hello");
      await ran(box, "worktrees", "remove", "bench");
      return figures;
    },
  },
};
