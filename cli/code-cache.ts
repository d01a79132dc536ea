// Node's own compile cache is missing from Node 20, and holds only what runs while a file loads. One that is taken a
// little later also holds the functions that ran since, which saves a fifth of the time of a short run.
import { isAscii } from "node:buffer";
import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import { constants, Script } from "node:vm";
import { crc32 } from "node:zlib";
import { readChunk } from "./own-build.ts";

/**
 * Caches are taken this soon after the last chunk was loaded. A later one would mark the functions that have grown hot,
 * which V8 then compiles at each start, and would lack those that V8 has dropped as unused.
 */
const SETTLING_MS = 50;
/** After this, only a chunk that has no cache gets one. */
const START_UP_SECONDS = 3;
const UNUSED_AFTER_MS = 30 * 24 * 3600 * 1000;

/** Its length is a multiple of eight, or V8 would copy a cache that is read to the place after it. */
const OPENING = Buffer.from("(function(exports,require,module,__filename,__dirname){ ");
const CLOSING = Buffer.from("\n})");

const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "reprise", "code");
const loaded: { path: string; script: Script; cachedBytes: number }[] = [];

/** Every file passes through this one buffer, since fresh memory costs more than reading does. */
let scratch = Buffer.allocUnsafeSlow(2 << 20);

/** Room in the scratch buffer for a chunk, between its opening and its closing. */
function roomFor(size: number): Buffer {
  const needed = OPENING.length + size + CLOSING.length;
  if (needed > scratch.length) scratch = Buffer.allocUnsafeSlow(needed);
  return scratch.subarray(OPENING.length, OPENING.length + size);
}

/** The bytes last until the next call. */
function readBriefly(path: string): Buffer {
  const fd = openSync(path, "r");
  try {
    const room = roomFor(fstatSync(fd).size);
    return room.subarray(0, readSync(fd, room));
  } finally {
    closeSync(fd);
  }
}

/** Joined as bytes, because a second copy on the heap brings on a collection of garbage. */
function wrapped(chunk: Buffer): string {
  roomFor(chunk.length).set(chunk);
  const end = OPENING.length + chunk.length;
  scratch.set(OPENING);
  scratch.set(CLOSING, end);
  return scratch.toString(isAscii(chunk) ? "latin1" : "utf8", 0, end + CLOSING.length);
}

/** V8 trusts these bytes, so damaged ones must never reach it. */
function readCache(path: string): Buffer | undefined {
  try {
    const bytes = readBriefly(path);
    const data = bytes.subarray(0, -8);
    return crc32(data) === bytes.readDoubleLE(data.length) ? data : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(path: string, data: Buffer): void {
  const checksum = Buffer.alloc(8);
  checksum.writeDoubleLE(crc32(data));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.${process.pid}`, Buffer.concat([data, checksum]));
  renameSync(`${path}.${process.pid}`, path);
}

/** The file that says that this build has run with these flags. */
function markOfFlags(): string {
  const flags = process.argv.flatMap((word) => /^--?[a-z][\w-]*(?==|$)/.exec(word) ?? []);
  return `${loaded[0]?.path}-${crc32(flags.join())}`;
}

function saveCaches(): void {
  try {
    // A run that needed a new chunk, or had new flags, has probably used more of every chunk.
    const brokeNewGround = loaded.some(({ cachedBytes }) => !cachedBytes) || !existsSync(markOfFlags());
    if (!brokeNewGround) return;
    const isLate = process.uptime() >= START_UP_SECONDS;
    for (const chunk of loaded) {
      const data = isLate && chunk.cachedBytes ? undefined : chunk.script.createCachedData();
      if (!data || data.length <= chunk.cachedBytes * 1.01) continue;
      writeCache(chunk.path, data);
      chunk.cachedBytes = data.length;
    }
    if (!isLate) writeFileSync(markOfFlags(), "");
    for (const path of readdirSync(folder).map((name) => join(folder, name))) {
      if (statSync(path).mtimeMs < Date.now() - UNUSED_AFTER_MS) rmSync(path);
    }
  } catch {
    // A cache that cannot be written only costs time.
  }
}

const settling = setTimeout(saveCaches, SETTLING_MS).unref();
process.on("exit", saveCaches);

const requireInChunk = Object.assign(
  (id: string): unknown => (id.startsWith("./") ? loadChunk(id) : require(id)),
  require,
);

/** Loads a file of the bundle as `require` would, from its cached code if there is any. */
export function loadChunk(id: string): unknown {
  const filename = import.meta.dirname + sep + id.slice("./".length);
  const known = require.cache[filename];
  if (known) return known.exports;

  const bytes = readChunk(filename, readBriefly);
  const path = join(folder, `${id.slice(2)}-${crc32(bytes)}-${process.version}-${process.arch}`);
  const source = wrapped(bytes);
  const cachedData = readCache(path);
  const script = new Script(source, {
    filename,
    cachedData,
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
  loaded.push({ path, script, cachedBytes: script.cachedDataRejected ? 0 : (cachedData?.length ?? 0) });
  settling.refresh();

  // An object without a prototype takes hundreds of exports faster.
  const chunk = { id: filename, filename, exports: Object.create(null), loaded: true } as NodeJS.Module;
  require.cache[filename] = chunk;
  script.runInThisContext()(chunk.exports, requireInChunk, chunk, filename, import.meta.dirname);
  return chunk.exports;
}
