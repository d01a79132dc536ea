import { join } from "node:path";
import { Subject } from "rxjs";
import { configError, type Fault, fieldName, parseConfig, schemaFault } from "../../../events/common/config-text.ts";
import { UserError } from "../../../events/common/errors.ts";
import { oneAtATime } from "../../../events/common/one-at-a-time.ts";
import { readIfPresent } from "../../../tools/files/local.ts";
import { ruleProblem } from "../../../tools/permissions/rules.ts";
import type { ConfigEdit } from "./edit-config.ts";
import { mergeSettings, withField } from "./merge-settings.ts";
import { projectDirOf } from "./paths.ts";
import { Settings } from "./settings-schema.ts";

export { Settings };

export type SettingsScope = "user" | "project";

export interface SettingsSource {
  agentDir: string;
  cwd: string;
  /** Whether the project's file counts. */
  trusted: boolean;
  /** For this process alone, above both files. */
  overrides?: Settings;
}

export function readUserSettings(agentDir: string): Settings {
  return readSettings(join(agentDir, "settings.json"));
}

function readSettings(path: string): Settings {
  const bytes = readIfPresent(path);
  if (!bytes) return {};
  const settings = parseConfig(bytes, Settings, path);
  const fault = entryFault(settings);
  if (fault) throw configError(bytes, path, fault.field, fault.complaint);
  return settings;
}

function checked(settings: Settings): Settings {
  const fault = schemaFault(Settings, settings) ?? entryFault(settings);
  if (fault) throw new UserError(`The setting ${fieldName(fault.field)} ${fault.complaint}`);
  return settings;
}

/** The first entry of a list that has the right type but means nothing. Skipped, it would fail only when needed. */
function entryFault({ permissions, fallbackModels }: Settings): Fault | undefined {
  const faultsOf = (
    field: string[],
    list: string[] | undefined,
    problemOf: (entry: string) => string | undefined,
  ): Fault[] =>
    (list ?? []).flatMap((entry, at) => {
      const problem = problemOf(entry);
      return problem ? { field: [...field, `${at}`], complaint: `is wrong: ${problem}` } : [];
    });
  return [
    ...(["allow", "ask", "deny"] as const).flatMap((list) =>
      faultsOf(["permissions", list], permissions?.[list], ruleProblem),
    ),
    ...faultsOf(["fallbackModels"], fallbackModels, (name) =>
      /^[^\s/]+\/\S/.test(name) ? undefined : `write ${JSON.stringify(name)} as provider/id`,
    ),
  ][0];
}

/** The user's settings, the project's above them, and this process's above both. */
export class SettingsStore {
  /** `current`, after each change. */
  readonly changes$: Subject<Settings> = new Subject();
  user: Settings = {};
  project: Settings = {};
  current: Settings = {};
  #source: SettingsSource | undefined;
  #overrides: Settings;
  readonly #inTurn = oneAtATime();

  private constructor(source: SettingsSource | undefined, overrides: Settings) {
    this.#source = source;
    this.#overrides = checked(overrides);
    this.reload();
  }

  static load(source: SettingsSource): SettingsStore {
    return new SettingsStore(source, source.overrides ?? {});
  }

  /** A store that reads and writes no file. */
  static inMemory(settings: Settings = {}): SettingsStore {
    return new SettingsStore(undefined, settings);
  }

  /** The file of a scope, whether or not it exists. */
  fileOf(scope: SettingsScope): string | undefined {
    if (!this.#source) return undefined;
    const { cwd, agentDir } = this.#source;
    const dir = scope === "user" ? agentDir : projectDirOf(cwd, agentDir);
    return dir && join(dir, "settings.json");
  }

  /** Reads both files again. If either is broken it throws, and nothing changes. */
  reload({ trusted = this.#source?.trusted ?? false }: { trusted?: boolean } = {}): void {
    if (this.#source) {
      const projectFile = trusted && this.fileOf("project");
      const user = readUserSettings(this.#source.agentDir);
      this.project = projectFile ? readSettings(projectFile) : {};
      this.user = user;
      this.#source = { ...this.#source, trusted };
    }
    this.#publish();
  }

  override(partial: Settings): void {
    this.#overrides = mergeSettings(this.#overrides, checked(partial));
    this.#publish();
  }

  /** Saves one field, or removes it when `value` is `undefined`. It ends any override of that field. */
  async set(path: string[], value: unknown, scope: SettingsScope = "user"): Promise<void> {
    checked(withField({}, path, value));
    if (this.#source) await this.#write(scope, () => [{ path, value }]);
    this.#overrides = withField(this.#overrides, path, this.#source ? undefined : value);
    this.#publish();
  }

  /** Saves changes that depend on what the file holds at that moment. */
  async edit(scope: SettingsScope, plan: (saved: Settings) => ConfigEdit[]): Promise<void> {
    await this.#write(scope, plan);
    this.#publish();
  }

  #write(scope: SettingsScope, plan: (saved: Settings) => ConfigEdit[]): Promise<void> {
    return this.#inTurn(async () => {
      const file = this.fileOf(scope);
      if (!file) throw new UserError(`There are no ${scope} settings to change here.`);
      const { editConfig } = await import("./edit-config.ts");
      const saved = checked(await editConfig(file, Settings, plan));
      if (scope === "user" || this.#source?.trusted) this[scope] = saved;
    });
  }

  #publish(): void {
    // A project may not decide its own trust, where requests and their keys are routed, or what is spent in a pause.
    const { defaultProjectTrust: _trust, httpProxy: _proxy, cacheWarming: _warming, ...project } = this.project;
    this.current = mergeSettings(mergeSettings(this.user, project), this.#overrides);
    this.changes$.next(this.current);
  }
}
