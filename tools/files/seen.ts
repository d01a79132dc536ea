import { hash } from "node:crypto";
import { statSync } from "node:fs";
import type { ToolContext } from "../tool.ts";

/** The version of each file, by real path, that the model last read or wrote. */
export type SeenFiles = Map<string, string>;

/** Kept in a result's `details`, so that a resumed session still knows what the model saw. */
export interface SeenFile {
  path: string;
  version: string;
}

/** Larger files are told apart by size and time, as reading ten lines of one must not cost a pass over it. */
export const MAX_HASHED_BYTES = 4 * 1024 * 1024;

/** `bytes` is the whole file, and may be left out when that is larger than `MAX_HASHED_BYTES`. */
function versionOf(path: string, bytes: Uint8Array | undefined): string {
  if (bytes && bytes.length <= MAX_HASHED_BYTES) return hash("sha1", bytes, "base64url");
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size}@${stats?.mtimeMs}`;
}

export function remember(seen: SeenFiles, path: string, bytes: Uint8Array | undefined): SeenFile {
  const version = versionOf(path, bytes);
  seen.set(path, version);
  return { path, version };
}

/** Whether the model has seen this file, but not as it is now. */
export function isStale(seen: SeenFiles, path: string, bytes: Uint8Array, context: ToolContext): boolean {
  const current = versionOf(path, bytes);
  if (seen.get(path) === current) return false;
  // The conversation outlives this process, and follows an undo.
  for (const message of context.history().toReversed()) {
    const file = message.role === "toolResult" ? (message.details as { seen?: SeenFile } | null)?.seen : undefined;
    if (file?.path === path) return file.version !== current;
  }
  return seen.has(path);
}
