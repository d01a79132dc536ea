import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../journal/disk.ts";

/** The bytes of files, by their hash. */
export interface BlobStore {
  put(bytes: Uint8Array): string;
  get(key: string): Uint8Array | undefined;
}

export function keyOf(bytes: Uint8Array): string {
  return hash("sha256", bytes);
}

export function memoryBlobs(): BlobStore {
  const blobs = new Map<string, Uint8Array>();
  return {
    put(bytes: Uint8Array): string {
      const key = keyOf(bytes);
      blobs.set(key, bytes);
      return key;
    },
    get: (key) => blobs.get(key),
  };
}

export function folderBlobs(folder: string): BlobStore {
  return {
    put(bytes: Uint8Array): string {
      const key = keyOf(bytes);
      const path = join(folder, key);
      if (existsSync(path)) return key;
      mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
      writeFileSync(`${path}.${process.pid}`, bytes, { mode: PRIVATE_FILE, flush: true });
      renameSync(`${path}.${process.pid}`, path);
      return key;
    },
    get(key: string): Uint8Array | undefined {
      const path = join(folder, key);
      const bytes = /^[0-9a-f]{64}$/.test(key) && existsSync(path) ? readFileSync(path) : undefined;
      return bytes && keyOf(bytes) === key ? bytes : undefined;
    },
  };
}
