import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Files } from "../../actors/kernel/history/files.ts";
import { memoryVersions } from "../../actors/kernel/history/versions.ts";
import type { Journal } from "../../actors/kernel/journal/journal.ts";
import { bareEnvironment, type Environment } from "../../actors/sdk/session/environment.ts";
import { Session } from "../../actors/sdk/session/session.ts";
import type { FileChange } from "../../events/entries.ts";
import { mayChange } from "../../events/subjects.ts";
import { expand, storeManifest } from "../../tools/survey/origin.ts";
import { Pace } from "../../tools/survey/pace.ts";
import type { Survey, SurveyOptions } from "../../tools/survey/survey.ts";
import { plannedTools } from "./planned-tools.ts";
import type { SimulatedProcess } from "./process.ts";
import { CREDENTIAL } from "./real-project.ts";
import type { Behaviour } from "./scenario.ts";
import type { Snapshot, Stage } from "./stage.ts";

const MODE = 0o100644;

const judge: Environment["judge"] = async ({ access = "any" }, args, subjects) => {
  const { verdict = "allow", isCovered = true } = args as Partial<Behaviour>;
  const reach = !mayChange({ access, subjects }) && subjects ? "looks" : access === "write" ? "edits" : "anything";
  return { verdict, reason: "A rule says so.", rules: [], reach, unapproved: isCovered ? "looks" : reach };
};

/** A session with planned tools and verdicts, on files in memory. It does no I/O. */
export class BareStage implements Stage {
  /** Nothing is ever there. */
  readonly cwd: string = join(tmpdir(), "reprise-simulated-project");
  readonly logPath: string = join(this.cwd, "../reprise-simulated.jsonl");
  readonly #versions = memoryVersions();
  #files: Snapshot = new Map();
  #starts = 0;

  files(): Snapshot {
    return this.#files;
  }

  write(path: string, text: string | undefined): void {
    const files = new Map(this.#files);
    if (text === undefined) files.delete(path);
    else files.set(path, { text, mode: MODE });
    this.#files = files;
  }

  version(key: string): Uint8Array | undefined {
    return this.#versions.get(key);
  }

  async open(process: SimulatedProcess, journal: Journal): Promise<void> {
    const { clock, simulation } = process;
    const { world, scenario, project } = simulation;
    const api = world.wireApi(clock, process);
    const environment = bareEnvironment({
      ...{ cwd: this.cwd, clock, judge, versions: this.#versions, files: project.watched(this.#asFiles(), process) },
      models: {
        accessTo: async () => ({ env: {} }),
        wireApi: async () => api,
        find: async (_provider, id) => world.models.find((model) => model.id === id),
        secrets: () => [CREDENTIAL],
      },
      policy: () => scenario.policy,
      openSurvey: (from) => this.#survey(from),
      shell: () => ({
        operations: {
          exec: async (_command, _cwd, { signal, onData }) => {
            await clock.sleep(300, signal);
            project.change("shell", () => this.write("b", world.fresh("shell")));
            onData(Buffer.from(CREDENTIAL));
            return { exitCode: 0 };
          },
        },
      }),
    });
    const session = new Session(journal, environment);
    const hasChanged = this.#starts++ > 0 && scenario.toolsChange;
    for (const tool of plannedTools(process))
      session.tools.add(process.watched(hasChanged ? { ...tool, access: "any" } : tool));
    process.adopt(session);
    await session.open();
  }

  settle(): Promise<void> {
    return setImmediate();
  }

  finish(session: Session): Promise<void> {
    return session.close();
  }

  async release(): Promise<void> {}

  remove(): void {}

  #asFiles(): Omit<Files, "changedAt"> {
    return {
      nameOf: (path) => path,
      statsOf: (path) => this.#files.get(path),
      read: (path) => {
        const file = this.#files.get(path);
        return file && { bytes: Buffer.from(file.text), mode: file.mode };
      },
      write: async (path, wanted, present): Promise<void> => {
        if (this.#files.get(path)?.text !== (present && Buffer.from(present.bytes).toString()))
          throw new Error("it has been changed since");
        this.write(path, wanted && Buffer.from(wanted.bytes).toString());
      },
    };
  }

  /** What `tools/survey` is to a real folder. */
  async #survey(from: SurveyOptions["from"]): Promise<Survey> {
    const versions = this.#versions;
    let known: Map<string, string | null> | undefined;
    const note = (changes: readonly FileChange[]): void => {
      for (const { path, after } of changes) known?.set(path, after);
    };
    if (from) {
      const { files } = await expand(this.cwd, from.origin, versions, new Pace());
      known = new Map([...files].map(([path, { key = null }]) => [path, key]));
      note(from.changes);
    }
    const look: Survey["look"] = async () => {
      const [old, now] = [
        known,
        new Map([...this.#files].map(([path, { text }]) => [path, versions.put(Buffer.from(text))])),
      ];
      known = now;
      if (!old) {
        const found = new Map([...now].map(([path, key]) => [path, { key, mode: MODE }]));
        return { origin: { manifest: storeManifest(versions, new Map(), found) }, changes: [] };
      }
      const changes = [...new Set([...old.keys(), ...now.keys()])].flatMap((path) => {
        const [before, after] = [old.get(path) ?? null, now.get(path) ?? null];
        const modes = { modeBefore: before ? MODE : undefined, modeAfter: after ? MODE : undefined };
        return before === after ? [] : [{ path, before, after, ...modes }];
      });
      return { changes };
    };
    return { look, note, isIgnored: () => false, prepare(): void {}, close(): void {} };
  }
}
