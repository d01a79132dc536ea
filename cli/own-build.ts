// Chunks load on first use, and an upgrade removes them under a session that may run for days. So the build also packs
// them into one file, which stays readable through a descriptor that is opened at the start.
import { fstatSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";

function openPack(): number | undefined {
  try {
    // On Windows an open file would make the upgrade itself fail.
    return process.platform === "win32" ? undefined : openSync(join(import.meta.dirname, "chunks.json.gz"), "r");
  } catch {
    return undefined;
  }
}

const pack = openPack();
let packed: Record<string, string> | undefined;

function fromPack(filename: string): Buffer {
  if (pack !== undefined) packed ??= JSON.parse(gunzipSync(readFileSync(pack)).toString());
  const code = packed?.[basename(filename)];
  if (code === undefined) throw new Error("reprise was upgraded or removed while it ran. Restart it with --continue.");
  return Buffer.from(code);
}

/** A chunk of the build that this process started with. */
export function readChunk(filename: string, read: (path: string) => Buffer): Buffer {
  // A file without a hash in its name may be there, and be the new build's.
  if (pack !== undefined && fstatSync(pack).nlink === 0) return fromPack(filename);
  try {
    return read(filename);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return fromPack(filename);
  }
}
