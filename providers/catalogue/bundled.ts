import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { withCacheLifetimes } from "./cache-lifetimes.ts";
import { readOptional } from "./config-file.ts";
import { replacing } from "./layers.ts";
import type { KnownModel } from "./model.ts";

/** One provider's models. In a refresh, `date` is the stamp of the shipped data, so an upgrade outdates it. */
export interface Snapshot {
  date: string;
  models: KnownModel[];
}

const files = import.meta.glob<{ default: Snapshot }>("./data/*.json");

export async function bundledSnapshot(provider: string): Promise<Snapshot | undefined> {
  return (await files[`./data/${provider}.json`]?.())?.default;
}

/** Marks the refreshes that this release can use. It changes with the shipped data, and with the rules of a refresh. */
export const stampOf = ({ date }: Snapshot): string => `${date} 2`;

export function refreshedPath(agentDir: string, provider: string): string {
  return join(agentDir, "catalogue", `${provider}.json`);
}

export function readCached<Content>(path: string): Content | undefined {
  try {
    const bytes = readOptional(path);
    return bytes && JSON.parse(Buffer.from(bytes).toString());
  } catch {
    // The file is only a cache, and the next refresh replaces it.
    return undefined;
  }
}

export async function saveCached(path: string, content: object): Promise<void> {
  const { default: writeFileAtomic } = await import("write-file-atomic");
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(path, JSON.stringify(content), { fsync: false });
  } catch (error) {
    throw new UserError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}

/** The models that reprise ships with, under those of a later `reprise models refresh`. */
export async function publishedModels(agentDir: string, provider: string): Promise<KnownModel[]> {
  const bundled = await bundledSnapshot(provider);
  if (!bundled) return [];
  const refreshed = readCached<Snapshot>(refreshedPath(agentDir, provider));
  const later = refreshed?.date === stampOf(bundled) && Array.isArray(refreshed.models) ? refreshed.models : [];
  return replacing(bundled.models, later).map(withCacheLifetimes);
}
