// The `undo/` folder, which all sessions share:
//   objects/<key>   a version or a chunk, deflated behind one byte, or the list of a large version's chunks
//   needed/<name>   the keys that one session needs, one a line
//   <key>           a version as format 1 kept it, which is only read
import fs from "node:fs";
import { join } from "node:path";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { shortId } from "../../../events/common/hash.ts";
import type { Header } from "../../../events/records.ts";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../journal/disk.ts";
import { type Chunk, chunksOf, isMadeOf } from "./chunks.ts";
import { keyOf, type Versions } from "./versions.ts";

const [DEFLATED, CHUNKED] = ["z", "c"];
const KEYS = /[0-9a-f]{64}/g;
/** Syncing more files than this would hold a command up for seconds. The system writes them out by itself. */
const MOST_SYNCS = 64;
const MOST_HELD_BYTES = 32 * 1024 * 1024;

type Owner = Pick<Header, "id" | "at">;

/** It follows from the header, so it holds wherever the log is moved. */
function needsPath(folder: string, { id, at }: Owner): string {
  return join(folder, "needed", `${at}-${shortId(id)}`);
}

function needsIn(path: string): string[] {
  return (fs.existsSync(path) && fs.readFileSync(path, "latin1").match(KEYS)) || [];
}

function unpacked(folder: string, key: string): Uint8Array {
  const path = join(folder, "objects", key);
  if (!fs.existsSync(path)) return fs.readFileSync(join(folder, key));
  const stored = fs.readFileSync(path);
  if (stored.toString("latin1", 0, 1) === DEFLATED) return inflateRawSync(stored.subarray(1));
  return Buffer.concat((stored.toString("latin1", 1).match(KEYS) ?? []).map((chunk) => unpacked(folder, chunk)));
}

/** A version, if it is there and whole. */
export function readVersion(folder: string, key: string): Uint8Array | undefined {
  try {
    const bytes = key.match(KEYS)?.[0] === key ? unpacked(folder, key) : undefined;
    return bytes && keyOf(bytes) === key ? bytes : undefined;
  } catch {
    return undefined;
  }
}

/** The store as one session uses it. */
export class VersionStore implements Versions {
  readonly #folder: string;
  readonly #needsPath: string;
  readonly #needed = new Set<string>();
  #unsynced: string[] = [];
  #syncing: Promise<void> | undefined;
  /** The latest large version. The next is often the same, or an edit of it. */
  #held?: { key: string; chunks: Chunk[] };

  constructor(folder: string, owner: Owner) {
    this.#folder = folder;
    this.#needsPath = needsPath(folder, owner);
  }

  put(bytes: Uint8Array): string {
    const held = this.#held;
    const key = held && isMadeOf(bytes, held.chunks) ? held.key : keyOf(bytes);
    if (this.#needed.has(key)) return key;
    if (!this.#needed.size)
      for (const name of ["objects", "needed"])
        fs.mkdirSync(join(this.#folder, name), { recursive: true, mode: PRIVATE_FOLDER });
    const chunks = chunksOf({ key, bytes }, held?.chunks);
    if (chunks.length > 1 && bytes.length <= MOST_HELD_BYTES) {
      // The caller may write over its bytes.
      const own = chunks.map((chunk) =>
        chunk.bytes.buffer === bytes.buffer ? { ...chunk, bytes: new Uint8Array(chunk.bytes) } : chunk,
      );
      this.#held = { key, chunks: own };
    }
    const list = chunks.map((chunk) => chunk.key);
    const parts = new Map(chunks.map((chunk) => [chunk.key, chunk.bytes]));
    const keys = [...new Set([...parts.keys(), key])].filter((part) => !this.#needed.has(part));
    // The need is noted first, so that another session's clean-up cannot take what this one finds already there.
    fs.appendFileSync(this.#needsPath, `${keys.join("\n")}\n`, { mode: PRIVATE_FILE });
    const written: string[] = [];
    try {
      for (const part of keys) {
        const path = join(this.#folder, "objects", part);
        if (fs.statSync(path, { throwIfNoEntry: false })?.size) continue;
        const chunk = parts.get(part);
        const body = chunk ? deflateRawSync(chunk, { level: 1 }) : Buffer.from(list.join("\n"));
        written.push(`${path}.${process.pid}`);
        fs.writeFileSync(`${path}.${process.pid}`, Buffer.concat([Buffer.from(chunk ? DEFLATED : CHUNKED), body]), {
          mode: PRIVATE_FILE,
        });
      }
    } catch (error) {
      for (const path of written) fs.rmSync(path, { force: true });
      throw error;
    }
    for (const temporary of written) {
      const path = temporary.slice(0, temporary.lastIndexOf("."));
      fs.renameSync(temporary, path);
      this.#unsynced.push(path);
    }
    for (const part of keys) this.#needed.add(part);
    return key;
  }

  get(key: string): Uint8Array | undefined {
    return readVersion(this.#folder, key);
  }

  async sync(): Promise<void> {
    const syncs = this.#unsynced.slice(-MOST_SYNCS).map(async (path) => {
      const file = await fs.promises.open(path, "r+");
      await file.datasync().finally(() => file.close());
    });
    this.#unsynced = [];
    const all = Promise.all([this.#syncing, ...syncs]).then(() => {});
    this.#syncing = all.catch(() => {});
    return all;
  }
}

/** A fork needs all that its source did. */
export function inheritVersions(folder: string, source: Owner, fork: Owner): void {
  const [from, to] = [needsPath(folder, source), needsPath(folder, fork)];
  if (fs.existsSync(from) && !fs.existsSync(to)) fs.copyFileSync(from, to);
}

/** Deletes the versions that only this session needed. */
export function releaseVersions(folder: string, owner: Owner): void {
  const own = needsPath(folder, owner);
  const keys = new Set(needsIn(own));
  if (!keys.size) return;
  const neededByOthers = (): Set<string> => {
    const lists = fs.readdirSync(join(folder, "needed")).map((name) => join(folder, "needed", name));
    return new Set(lists.flatMap((list) => (list === own ? [] : needsIn(list))));
  };
  const before = neededByOthers();
  const pathOf = (key: string): string => join(folder, "objects", key);
  const spare = [...keys].filter((key) => !before.has(key) && fs.existsSync(pathOf(key)));
  // A live session may come to need one meanwhile. It either finds it gone and writes it anew, or has said so by now.
  for (const key of spare) fs.renameSync(pathOf(key), `${pathOf(key)}.spare`);
  const after = neededByOthers();
  for (const key of spare) {
    if (after.has(key)) fs.renameSync(`${pathOf(key)}.spare`, pathOf(key));
    else fs.rmSync(`${pathOf(key)}.spare`);
  }
  fs.rmSync(own);
}
