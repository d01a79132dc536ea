// Large inputs. Each is made on first use, and serves every scenario and both agents.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { source, times } from "./texts.mjs";

const { createAgent, exportSession, scriptedModel, textResult } = createRequire(import.meta.url)("reprise-agent");
const TURNS_IN_A_RUN = 20;

const modulePath = (n) => `package${Math.floor(n / 5000)}/part${Math.floor(n / 100)}/module${n}.ts`;

/** The commit is packed, as in a clone. */
function writeRepository(root, count) {
  const files = times(count, (n) => [modulePath(n), source(5, n)]);
  files.push([`${dirname(modulePath(count - 1))}/needleЖ.ts`, "export const needle = 1;\n"]);
  for (const [n, [path, text]] of files.entries()) {
    if (n % 100 === 0) fs.mkdirSync(join(root, dirname(path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
  const blobs = files.map(([path, text]) => `M 644 inline ${path}\ndata ${text.length}\n${text}\n`);
  const git = (args, input) => execFileSync("git", args, { cwd: root, input, env: { PATH: process.env.PATH } });
  git(["init", "--quiet", "--initial-branch=main"]);
  const commit = "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n";
  git(["fast-import", "--quiet"], commit + blobs.join(""));
  git(["reset", "--quiet", "--refresh"]);
}

export class Fixtures {
  constructor(root) {
    this.root = root;
    /** The folder in which the recorded sessions ran. */
    this.project = join(root, "project");
    fs.mkdirSync(this.project, { recursive: true });
  }

  async #made(name, make) {
    const folder = join(this.root, name);
    if (fs.existsSync(`${folder}.whole`)) return folder;
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder);
    await make(folder);
    fs.writeFileSync(`${folder}.whole`, "");
    return folder;
  }

  /** A repository with 100 files in a folder, all committed. Only `needleЖ.ts` holds the word "needle". */
  repository(files) {
    return this.#made(`repository-${files}`, (root) => writeRepository(root, files));
  }

  /**
   * A `project` of so many files, and in `agent` its one session. That made so many changes, half of them by commands,
   * and its last prompt made a tenth of them. Every other one adds a line to `notes.txt`, and one adds `FAULT`.
   */
  work(files, changes) {
    return this.#made(`work-${files}-${changes}`, async (folder) => {
      const [cwd, agentDir] = [join(folder, "project"), join(folder, "agent")];
      writeRepository(cwd, files);
      const callOf = (n) => {
        const line = n === 2 * Math.floor(changes / 3) ? "FAULT" : `note ${n}`;
        if (n % 2 === 0) return { name: "bash", args: { command: `echo ${line} >>notes.txt` } };
        const name = `value${n}_2 `;
        return { name: "edit", args: { path: modulePath(n), edits: [{ oldText: name, newText: `new_${name}` }] } };
      };
      let calls = [];
      const reply = ({ tools }) => {
        if (!tools.length) return { text: "## Goal\nChange the parts." };
        return calls.length ? { calls: [calls.shift()] } : { text: "Done so far." };
      };
      const agent = await createAgent({ ...scriptedModel(reply), cwd, agentDir });
      for (const left = times(changes, callOf); left.length; ) {
        calls = left.splice(0, Math.ceil(changes / 10));
        await agent.session.prompt("Change the next parts.");
      }
      await agent.close();
    });
  }

  /**
   * One session of at least so many records, as `reprise.jsonl` and as `pi.jsonl`. Each turn makes two calls. Its prompts
   * hold `Щ`, its last reply is `FINISHED`, and that has the label `Ж`. Pi does not shelve, so only without
   * that do both files hold the same context.
   */
  session(records, { shelving = false } = {}) {
    return this.#made(`session-${records}-${shelving ? "shelved" : "whole"}`, async (folder) => {
      const look = {
        name: "look",
        description: "Shows a file.",
        access: "read",
        parameters: { type: "object", properties: { path: { type: "string" } } },
        execute: async ({ path }) => textResult(source(20, path)),
      };
      let turn = 0;
      const isLongEnough = () => agent.session.state.seq >= records;
      const reply = ({ tools }) => {
        if (!tools.length) return { text: "## Goal\nLook at the parts." };
        if (isLongEnough()) return { text: "FINISHED" };
        if (++turn % TURNS_IN_A_RUN === 0) return { text: "Done so far." };
        const calls = ["a", "b"].map((name) => ({ name: "look", args: { path: name + turn } }));
        return { text: `On to part ${turn}.`, calls };
      };
      const session = join(folder, "reprise.jsonl");
      const options = { cwd: this.project, agentDir: folder, session, customTools: [look], settings: { shelving } };
      const agent = await createAgent({ ...scriptedModel(reply), ...options });
      while (agent.session.lastReplyText !== "FINISHED") await agent.session.prompt("Щ: look at the next parts.");
      agent.session.setLabel(agent.session.branch.findLast(({ type }) => type === "message").id, "Ж");
      await exportSession(agent, { path: join(folder, "pi.jsonl") });
      await agent.close();
    });
  }

  /** So many sessions of about five turns, in the agent's own format. The middle one's prompt holds `needle Ж`. */
  async sessions(count, { name }) {
    const text = fs.readFileSync(join(await this.session(50), `${name}.jsonl`), "utf8");
    const { id } = JSON.parse(text.slice(0, text.indexOf("\n")));
    return this.#made(`sessions-${count}-${name}`, (folder) => {
      for (let n = 0; n < count; n++) {
        const ownId = `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
        const copy = text.replaceAll(id, ownId).replaceAll("Щ", n === count >> 1 ? "needle Ж" : "Щ");
        fs.writeFileSync(join(folder, `2025-01-01T00-00-00-000Z_${ownId}.jsonl`), copy);
      }
    });
  }
}
