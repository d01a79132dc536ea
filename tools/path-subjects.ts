// The subjects of the tools that take one `path`. A tool that takes their place may have no such argument.
import type { Subjects } from "./tool.ts";

export function readsPath({ path = "." }: { path?: unknown }): Subjects | undefined {
  return typeof path === "string" ? { reads: [path], effect: "looks" } : undefined;
}

export function writesPath({ path }: { path?: unknown }): Subjects | undefined {
  return typeof path === "string" ? { writes: [path] } : undefined;
}
