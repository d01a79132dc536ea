import { OPTIONAL_EXTENSIONS, switchableResources, switchResource } from "../../../actors/workspace/index.ts";
import type { App } from "../app.ts";
import { reloadIfAgreed } from "../reloading.ts";

const WORDS: Record<string, [label: string, about: string]> = {
  subagents: ["Subagents", "Lets the model hand a task to a fresh conversation."],
  todo: ["Todo list", "Keeps the model's list of steps in sight."],
  sandbox: ["Sandbox", "Confines the model's commands to this folder. Needs Linux and bubblewrap."],
  "protected-paths": ["Protect secrets and .git", "Blocks changes to .env, keys and .git."],
};

/** The shipped extensions as rows of /settings. A switch is saved at once, and takes effect when the list closes. */
export class OptionalExtensions {
  readonly rows: [field: string, label: string, values: boolean[]][] = OPTIONAL_EXTENSIONS.map((name) => [
    `builtin:${name}`,
    WORDS[name]?.[0] ?? name,
    [false, true],
  ]);
  readonly #app: App;
  readonly #switched = new Map<string, boolean>();

  constructor(app: App) {
    this.#app = app;
  }

  about(field: string): string | undefined {
    return field.startsWith("builtin:") ? WORDS[field.slice("builtin:".length)]?.[1] : undefined;
  }

  isOn(field: string): boolean {
    return this.#app.agent.settings.user.extensions?.includes(`+${field}`) ?? false;
  }

  async set(field: string, isOn: boolean): Promise<void> {
    const { cwd, agentDir, settings } = this.#app.agent;
    const managed = { cwd, agentDir, settings, trusted: false, warn: (): void => {} };
    const resource = (await switchableResources(managed, "user")).find(({ sourceInfo }) => sourceInfo.path === field);
    if (resource) await switchResource(managed, resource, isOn, "user");
    this.#switched.set(field.slice("builtin:".length), isOn);
  }

  async apply(): Promise<void> {
    const { agent, session, stage } = this.#app;
    if (this.#switched.size === 0) return;
    const lifted = [...(agent.options.withoutGuards ?? []), ...this.#switched.keys()];
    agent.options.withoutGuards = lifted.filter((name) => !this.#switched.get(name));
    if (!session.isIdle) stage.notify("The change takes effect with /reload, once this run has ended.");
    else if (!(await reloadIfAgreed(this.#app))) stage.notify("The change takes effect with /reload.");
  }
}
