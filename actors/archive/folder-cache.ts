import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { eachInTurn, PRIVATE_FILE, sidecarBytes, sidecarValue } from "../kernel/index.ts";

/** Something that is worked out from each log, and kept beside the logs in one file a folder. */
export interface CachedScan<Value> {
  file: string;
  /** Raise it whenever `scan` changes. */
  version: number;
  /** `earlier` is what it gave when the file was shorter. */
  scan(path: string, earlier: Value | undefined): Value;
}

type CacheFile = Omit<CachedScan<unknown>, "scan">;
type Kept<Value> = [name: string, stamp: [size: number, mtimeMs: number], value: Value];

function load<Value>(kind: CacheFile, folder: string): Map<string, Kept<Value>> {
  try {
    const kept = sidecarValue<Kept<Value>[]>(kind.version, readFileSync(join(folder, kind.file))) ?? [];
    return new Map(kept.map((item) => [item[0], item]));
  } catch {
    return new Map();
  }
}

/** A cache only saves time, so failing to write one is no error. */
function save<Value>(kind: CacheFile, folder: string, kept: Kept<Value>[]): void {
  const temporary = join(folder, `${kind.file}.${process.pid}`);
  try {
    writeFileSync(temporary, sidecarBytes(kind.version, kept), { mode: PRIVATE_FILE });
    renameSync(temporary, join(folder, kind.file));
  } catch {
    rmSync(temporary, { force: true });
  }
}

/** Takes every log of each folder concerned. Only those that have changed are read, and unreadable ones are left out. */
export async function scanLogs<Value>(kind: CachedScan<Value>, paths: readonly string[]): Promise<[string, Value][]> {
  const folders = new Map<string, string[]>();
  for (const path of paths) folders.get(dirname(path))?.push(path) ?? folders.set(dirname(path), [path]);
  const found: [string, Value][] = [];
  for (const [folder, logs] of folders) {
    const known = load<Value>(kind, folder);
    const kept: Kept<Value>[] = [];
    await eachInTurn(logs, (path) => {
      try {
        const [name, stats] = [basename(path), statSync(path)];
        if (!stats.isFile()) return;
        const old = known.get(name);
        const [size = Infinity, mtimeMs] = old?.[1] ?? [];
        const item: Kept<Value> =
          old && size === stats.size && mtimeMs === stats.mtimeMs
            ? old
            : [name, [stats.size, stats.mtimeMs], kind.scan(path, size < stats.size ? old?.[2] : undefined)];
        kept.push(item);
        found.push([path, item[2]]);
      } catch {}
    });
    if (kept.length !== known.size || kept.some((item) => item !== known.get(item[0]))) save(kind, folder, kept);
  }
  return found;
}

/** Takes a deleted log out of the cache, so that nothing of it stays behind. */
export function forgetLog(kind: CacheFile, path: string): void {
  const known = load(kind, dirname(path));
  if (known.delete(basename(path))) save(kind, dirname(path), [...known.values()]);
}
