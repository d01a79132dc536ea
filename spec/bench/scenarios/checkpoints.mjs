// What the project's history costs a command in a large repository, beside the usual way: a shadow repository.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { conversed, timed } from "../meters.mjs";
import { FINISHED } from "../model.mjs";

const CHANGED = "package0/part0/module0.ts";
const COMMANDS = 5;

async function inRepository(box, { fixtures, scaled }) {
  box.cwd = await fixtures.repository(scaled(100_000));
}

/** The wall time is that of one turn, from the request that a command answers to the next. */
const turn = (nth) => ({
  notInPi: true,
  prepare: inRepository,
  async measure(box) {
    const askedAt = [];
    const calls = [{ name: "bash", args: { command: `echo // >>${CHANGED}` } }];
    box.model.script = () => (askedAt.push(performance.now()) > COMMANDS ? FINISHED : { calls });
    box.empty(box.sessionDir);
    const figures = await conversed(box, "-p", "go");
    const { stdout } = await timed(box, box.command("diff", "--session-dir", box.sessionDir));
    assert.equal(stdout.match(/^\+\/\/$/gm)?.length, COMMANDS, "The changes were not recorded.");
    return { ...figures, wall: askedAt[nth + 1] - askedAt[nth] };
  },
});

function checkpoint(box, folder) {
  const git = `git --git-dir="${folder}" --work-tree=.`;
  fs.appendFileSync(join(box.cwd, CHANGED), "//\n");
  return timed(box, ["sh", "-c", `${git} add -A && ${git} write-tree`]);
}

const shadow = (isFirst) => ({
  notInPi: true,
  isSlow: isFirst,
  prepare: inRepository,
  async measure(box) {
    const folder = `${box.cwd}-shadow`;
    if (isFirst) fs.rmSync(folder, { recursive: true, force: true });
    if (!fs.existsSync(folder)) await timed(box, ["git", "init", "--quiet", "--bare", folder]);
    return checkpoint(box, folder);
  },
});

export const CHECKPOINTS = {
  "history-first": turn(0),
  "shadow-first": shadow(true),
  "history-later": turn(COMMANDS - 1),
  "shadow-later": shadow(false),
};
