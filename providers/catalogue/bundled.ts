import { join } from "node:path";
import { readOptional } from "./config-file.ts";
import { replacing } from "./layers.ts";
import type { KnownModel } from "./model.ts";

/** One provider's models. `date` is that of the shipped data, also in a refresh, which an upgrade thus outdates. */
export interface Snapshot {
  date: string;
  models: KnownModel[];
}

const files = import.meta.glob<{ default: Snapshot }>("./data/*.json");

export async function bundledSnapshot(provider: string): Promise<Snapshot | undefined> {
  return (await files[`./data/${provider}.json`]?.())?.default;
}

export function refreshedPath(agentDir: string, provider: string): string {
  return join(agentDir, "catalogue", `${provider}.json`);
}

/** The models that reprise ships with, under those of a later `reprise models refresh`. */
export async function publishedModels(agentDir: string, provider: string): Promise<KnownModel[]> {
  const bundled = await bundledSnapshot(provider);
  if (!bundled) return [];
  try {
    const bytes = readOptional(refreshedPath(agentDir, provider));
    const refreshed: Snapshot | undefined = bytes && JSON.parse(Buffer.from(bytes).toString());
    if (refreshed?.date === bundled.date) return replacing(bundled.models, refreshed.models);
  } catch {
    // The file is only a cache, and the next refresh replaces it.
  }
  return bundled.models;
}
