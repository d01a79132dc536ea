import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkOut } from "../../actors/archive/history/checkout.ts";
import { readHistory } from "../../actors/archive/history/read.ts";
import { patchOf } from "../../actors/archive/history/session-patch.ts";
import { bash, calling } from "../support/helpers.ts";
import { scratchFolder, writeFile } from "../support/home.ts";
import type { ScriptedReply } from "../support/model-server.ts";
import { DONE, makeProject } from "../support/project.ts";
import { commands, filesOf, GIT_ENV, projectIn, sh, trySh } from "./shell.ts";

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 3) };
Object.assign(process.env, GIT_ENV);

const prompts = fc.array(
  fc.record({
    byUser: fc.array(commands, { maxLength: 1 }),
    byAgent: fc.array(commands, { minLength: 2, maxLength: 5 }),
  }),
  { minLength: 3, maxLength: 4 },
);

/** What a patch can hold: no ignored file, and of a mode only the kind and whether it runs. */
const asGitSees = (files: Map<string, string>) =>
  [...files].flatMap(([path, file]) => {
    const [key, mode] = file.split(" ");
    return path.endsWith(".env") ? [] : `${path} ${key} ${Number(mode) & 0o170100}`;
  });

test.each(["a plain folder", "a repository", "a subfolder"] as const)(
  "in %s, a checkout, a patch, an undo and a redo each give the files as they were",
  async (place) => {
    let replies: ScriptedReply[] = [];
    const { open, agentDir } = await makeProject(() => replies.shift() ?? DONE);
    const property = fc.asyncProperty(prompts, async (prompts) => {
      const cwd = projectIn(place);
      const { agent, session } = await open({ cwd });
      const moments: { seq: number; files: Map<string, string> }[] = [];
      const note = () => moments.push({ seq: session.state.seq, files: filesOf(cwd) });
      for (const { byUser, byAgent } of prompts) {
        trySh(cwd, byUser.join("\n"));
        const before = filesOf(cwd);
        replies = [`echo ${moments.length} >>log`, ...byAgent].map((command) => calling(bash(command)));
        await session.prompt("go");
        note();
        const after = filesOf(cwd);
        expect(await session.undo()).toMatchObject({ skipped: [], unrecorded: [] });
        expect(filesOf(cwd)).toEqual(before);
        note();
        await session.redo();
        expect(filesOf(cwd)).toEqual(after);
      }
      await agent.close();

      const history = readHistory(session.path!, { agentDir, cwd });
      const copies = scratchFolder();
      for (const { seq, files } of moments) {
        expect(await checkOut(history, seq, join(copies, `${seq}`))).toMatchObject({ missing: [] });
        expect(filesOf(join(copies, `${seq}`))).toEqual(files);
      }
      const [first, last] = [moments[1]!, moments.at(-2)!];
      const steps = history.steps.filter(({ seq }) => seq > first.seq && seq <= last.seq);
      const patch = writeFile(
        join(copies, "patch"),
        Buffer.concat(
          patchOf(
            history,
            steps.flatMap(({ changes }) => changes),
          ).pieces,
        ),
      );
      const depth = place === "a subfolder" ? 3 : 1;
      sh(
        join(copies, `${first.seq}`),
        `find . -name .env ! -type d -delete; git apply --allow-empty -p${depth} ${patch}`,
      );
      expect(asGitSees(filesOf(join(copies, `${first.seq}`)))).toEqual(asGitSees(last.files));
    });
    await fc.assert(property, RUNS);
  },
  300_000,
);
