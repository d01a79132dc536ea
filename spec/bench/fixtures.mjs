// Large inputs. Each is made on first use, and serves every scenario and both agents.
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { source } from "./texts.mjs";

const { createAgent, exportSession, scriptedModel, textResult } = createRequire(import.meta.url)("reprise-agent");
const TURNS_IN_A_RUN = 20;

export class Fixtures {
  #making = new Map();

  constructor(root) {
    this.root = root;
    /** The folder in which the recorded sessions ran. */
    this.project = join(root, "project");
    fs.mkdirSync(this.project, { recursive: true });
  }

  async #made(name, make) {
    const folder = join(this.root, name);
    if (fs.mkdirSync(folder, { recursive: true })) this.#making.set(name, make(folder));
    await this.#making.get(name);
    return folder;
  }

  /** A repository with 100 files in a folder. Only `needleЖ.ts` holds the word "needle". */
  tree(files) {
    return this.#made(`tree-${files}`, (root) => {
      fs.mkdirSync(join(root, ".git"));
      let folder;
      for (let n = 0; n < files; n++) {
        if (n % 100 === 0) {
          folder = join(root, `package${Math.floor(n / 5000)}`, `part${n / 100}`);
          fs.mkdirSync(folder, { recursive: true });
        }
        fs.writeFileSync(join(folder, `module${n}.ts`), source(5, n));
      }
      fs.writeFileSync(join(folder, "needleЖ.ts"), "export const needle = 1;\n");
    });
  }

  /**
   * One session of at least so many records, as `reprise.jsonl` and as `pi.jsonl`. Each turn makes two calls. Its prompts
   * hold `Щ`, its last reply is `FINISHED`, and that has the label `Ж`.
   */
  session(records) {
    return this.#made(`session-${records}`, async (folder) => {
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
      const options = { cwd: this.project, agentDir: folder, session, customTools: [look] };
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
