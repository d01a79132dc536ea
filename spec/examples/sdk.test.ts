import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const OUTPUTS: Record<string, unknown> = {
  "operations.mjs": "Ship on Monday.\n",
  "projection.mjs": "live { ran: 3, failed: 1 }\nsaved { ran: 3, failed: 1 }\ndivergences 0\n",
  "prompt.mjs": "calling write\nI wrote hello.txt.\ncompleted\n",
  "provider.mjs": "HELLO\n",
  "sessions.mjs": 'blue\nred, before "Make it blue."\na copy: true\nMake it red.\n',
  "simulate.mjs": expect.stringMatching(/^[1-9]\d* refunds, all within the limit\n$/),
  "steering.mjs": "Fix the tests.\nOnly the first one.\nThen note it in the changelog.\naborted\n",
  "tools-and-hooks.mjs":
    "Ticket 7, from a customer: the total is wrong.\nOnly npm writes the lockfile.\nThe user refused this call: Not today.\n",
};

test.each(readdirSync("examples/sdk").filter((name) => name !== "scratch.mjs"))(
  "the example %s runs without a key, ends by itself, and is in the manual",
  async (name) => {
    const env = { PATH: process.env.PATH, HOME: "/nonexistent" };
    const output = await promisify(execFile)(process.execPath, [`examples/sdk/${name}`], { env });
    expect(output).toEqual({ stdout: OUTPUTS[name], stderr: "" });
    expect(readFileSync("docs/sdk.md", "utf8")).toContain(`../examples/sdk/${name}`);
  },
);
