import { hash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { createJiti, type TransformOptions, type TransformResult } from "jiti";
import jitiManifest from "jiti/package.json" with { type: "json" };

/**
 * Compiles a module, or takes it from the cache. jiti's own cache would run a damaged file, and the source would get
 * the blame. These files are gzipped for the sake of its checksum.
 */
export function compileCached(options: TransformOptions): TransformResult {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "reprise", "extensions");
  const path = join(folder, `${hash("sha1", `${options.filename} ${options.async}`)}.gz`);
  const key = hash("sha1", JSON.stringify([jitiManifest.version, options]));
  try {
    const cached = gunzipSync(readFileSync(path)).toString();
    if (cached.startsWith(key)) return { code: cached.slice(key.length) };
  } catch {
    // Missing or damaged.
  }
  const code = createJiti(import.meta.url, { fsCache: false }).transform(options);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(path, gzipSync(key + code));
  } catch {
    // A cache that cannot be written only costs time.
  }
  return { code };
}
