import { homedir } from "node:os";
import { sep } from "node:path";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPINNER_STEP_MS = 100;

export function spinner(now: number): string {
  return SPINNER.charAt(Math.floor(now / SPINNER_STEP_MS) % SPINNER.length);
}

/** For a clock that runs: whole seconds. */
export function elapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : elapsed(ms);
}

/** 950, 3.4k, 200k, 1.2M. */
export function shortCount(count: number): string {
  if (count < 1000) return String(Math.round(count));
  const [scaled, unit] = count < 999_500 ? [count / 1000, "k"] : [count / 1e6, "M"];
  return `${Number(scaled.toFixed(scaled < 10 ? 1 : 0))}${unit}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A path as its owner would write it: from the working folder if that is given, or else from home. */
export function shortPath(path: string, cwd?: string): string {
  if (cwd && path.startsWith(cwd + sep)) return path.slice(cwd.length + 1);
  const home = homedir();
  return home.length > 1 && (path + sep).startsWith(home + sep) ? `~${path.slice(home.length)}` : path;
}
