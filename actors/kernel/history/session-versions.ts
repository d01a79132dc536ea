import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Header } from "../../../events/records.ts";
import { VersionStore } from "./store.ts";
import type { Versions } from "./versions.ts";

export function versionsFolderOf(agentDir: string): string {
  return join(agentDir, "undo");
}

/** For sessions that keep no log: a folder that appears with the first version, and goes when the agent closes. */
export function temporaryVersions(): Versions & { close(): void } {
  let folder: string | undefined;
  let store: VersionStore | undefined;
  const owner: Pick<Header, "id" | "at"> = { id: "", at: 0 };
  return {
    put(bytes: Uint8Array): string {
      folder ??= mkdtempSync(join(tmpdir(), "reprise-undo-"));
      store ??= new VersionStore(folder, owner);
      return store.put(bytes);
    },
    get: (key) => store?.get(key),
    sync: async (): Promise<void> => {},
    close(): void {
      if (folder) rmSync(folder, { recursive: true, force: true });
    },
  };
}
