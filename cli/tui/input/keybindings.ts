import { ACTIONS, type Action, OWN_ACTIONS, WINDOWS_KEYS } from "./actions.ts";
import { canonicalKey, parseKey } from "./key.ts";

const isWindows = process.platform === "win32" || process.env.WSL_DISTRO_NAME !== undefined;

/** What to do for each of some actions. A handler that returns false lets the key pass on. */
export type Handlers = Partial<Record<Action, () => unknown>>;

export class Keybindings {
  #chosen = new Map<string, string[]>();
  #canonical = new Map<Action, (string | undefined)[]>();

  /** Takes the content of `keybindings.json` in place of any before it, and returns what is wrong with it. */
  configure(config: Record<string, unknown>): string[] {
    const problems: string[] = [];
    this.#chosen.clear();
    this.#canonical.clear();
    for (const [action, value] of Object.entries(config)) {
      if (action === "$schema") continue;
      const keys = [value].flat();
      const wrong = keys.findIndex((key) => typeof key !== "string" || !canonicalKey(key));
      if (!Object.hasOwn(ACTIONS, action)) problems.push(`"${action}" is not an action`);
      else if (wrong >= 0) problems.push(`"${action}": ${JSON.stringify(keys[wrong])} is not a key`);
      else this.#chosen.set(action, keys as string[]);
    }
    return problems;
  }

  keys(action: Action): string[] {
    const defaults = (isWindows ? WINDOWS_KEYS[action] : undefined) ?? ACTIONS[action][0];
    const taken = action in OWN_ACTIONS ? [...this.#chosen.values()].flat().map(canonicalKey) : [];
    return this.#chosen.get(action) ?? defaults.split(" ").filter((key) => key && !taken.includes(canonicalKey(key)));
  }

  /** The action's first key, for a hint. Empty if it has none. */
  label(action: Action): string {
    return this.keys(action)[0]?.replace("escape", "esc") ?? "";
  }

  matches(data: string, action: Action): boolean {
    const keys = this.#canonical.get(action) ?? this.keys(action).map(canonicalKey);
    this.#canonical.set(action, keys);
    return parseKey(data).names.some((name) => keys.includes(name));
  }

  /** Runs the first handler that is bound to the key and takes it. Returns whether there was one. */
  dispatch(data: string, handlers: Handlers): boolean {
    return (Object.keys(handlers) as Action[]).some(
      (action) => this.matches(data, action) && handlers[action]?.() !== false,
    );
  }
}

/** One terminal has one keyboard, so every component shares these. */
export const keybindings: Keybindings = new Keybindings();
