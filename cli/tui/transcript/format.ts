import { homedir } from "node:os";
import { sep } from "node:path";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPINNER_STEP_MS = 100;

export function spinner(now: number): string {
  return SPINNER.charAt(Math.floor(now / SPINNER_STEP_MS) % SPINNER.length);
}

/** A path as its owner would write it: from the working folder if that is given, or else from home. */
export function shortPath(path: string, cwd?: string): string {
  if (cwd && path.startsWith(cwd + sep)) return path.slice(cwd.length + 1);
  const home = homedir();
  return home.length > 1 && (path + sep).startsWith(home + sep) ? `~${path.slice(home.length)}` : path;
}
