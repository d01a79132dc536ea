import { lstatSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const OURS = /^reprise-(output|clipboard|demo|edit)-[a-z\d]{12}(\.\w+)?$/;
const MINUTE_MS = 60_000;
/** Long enough for a session that is resumed to find what its results name. */
const KEPT_MS = 7 * 24 * 60 * MINUTE_MS;
const MAX_TOTAL_BYTES = 4 * 1024 ** 3;
/** A file this young may be in use, by this process or another. */
const FRESH_MS = 10 * MINUTE_MS;

const sweptAt = new Map<string, number>();

/** Removes what is old, and then the oldest of what takes too much room. */
function sweepTemporary(folder: string): void {
  const found = readdirSync(folder).flatMap((name) => {
    const stats = OURS.test(name) && lstatSync(join(folder, name), { throwIfNoEntry: false });
    return stats && stats.uid === (process.getuid?.() ?? stats.uid) ? { name, stats } : [];
  });
  let total = 0;
  for (const { name, stats } of found.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    total += stats.size;
    if (Date.now() - stats.mtimeMs > (total > MAX_TOTAL_BYTES ? FRESH_MS : KEPT_MS))
      rmSync(join(folder, name), { force: true, recursive: true });
  }
}

/** A new name for something that outlasts the process. Create it exclusively, as the folder is shared. */
export function temporaryPath(
  kind: "output" | "clipboard" | "demo" | "edit",
  suffix: string = "",
  folder: string = tmpdir(),
): string {
  try {
    if (Date.now() - (sweptAt.get(folder) ?? 0) > FRESH_MS) {
      sweptAt.set(folder, Date.now());
      sweepTemporary(folder);
    }
  } catch {
    // Whether the folder can be used shows when the file is created.
  }
  const id = Math.random().toString(36).slice(2, 14).padEnd(12, "0");
  return join(folder, `reprise-${kind}-${id}${suffix}`);
}
