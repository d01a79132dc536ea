import { hash } from "node:crypto";

/** The bytes of files, by their hash. */
export interface Versions {
  /** Throws if they cannot be stored, and then leaves nothing behind. */
  put(bytes: Uint8Array): string;
  get(key: string): Uint8Array | undefined;
  /** Resolves once what was put would outlast a power cut. */
  sync(): Promise<void>;
}

export function keyOf(bytes: Uint8Array): string {
  return hash("sha256", bytes);
}

export function memoryVersions(): Versions {
  const kept = new Map<string, Uint8Array>();
  return {
    put(bytes: Uint8Array): string {
      const key = keyOf(bytes);
      kept.set(key, bytes);
      return key;
    },
    get: (key) => kept.get(key),
    sync: async (): Promise<void> => {},
  };
}
