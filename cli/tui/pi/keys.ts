import { ACTIONS, type Action } from "../input/actions.ts";
import { keybindings } from "../input/keybindings.ts";
import { theme } from "../theme/theme.ts";

const isAction = (id: string): id is Action => Object.hasOwn(ACTIONS, id);

function getKeys(id: string): string[] {
  return isAction(id) ? keybindings.keys(id) : [];
}

function allBindings(): Record<string, string[]> {
  return Object.fromEntries(Object.keys(ACTIONS).map((id) => [id, getKeys(id)]));
}

/** The user's keys, in the shape of Pi's `KeybindingsManager`. */
export const keybindingsManager = {
  matches: (data: string, id: string): boolean => isAction(id) && keybindings.matches(data, id),
  getKeys,
  getDefinition: (id: string): object | undefined =>
    isAction(id) ? { defaultKeys: ACTIONS[id][0].split(" ").filter(Boolean), description: ACTIONS[id][1] } : undefined,
  getConflicts: (): never[] => [],
  getUserBindings: allBindings,
  getResolvedBindings: allBindings,
  getEffectiveConfig: allBindings,
};

export function keyText(id: string): string {
  return getKeys(id).join("/");
}

export function rawKeyHint(key: string, description: string): string {
  return theme.fg("dim", key) + theme.fg("muted", ` ${description}`);
}

export function keyHint(id: string, description: string): string {
  return rawKeyHint(keyText(id), description);
}
