import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";

/** The user's files, as undo sees them. Undefined stands for no file. */
export interface Files {
  read(path: string): Uint8Array | undefined;
  write(path: string, bytes: Uint8Array | undefined): Promise<void>;
}

export const localFiles: Files = {
  read(path: string): Uint8Array | undefined {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw new Error("it is no longer a file");
    return stats && readFileSync(path);
  },
  async write(path: string, bytes: Uint8Array | undefined): Promise<void> {
    if (!bytes) return rmSync(path);
    const { replaceFile } = await import("../../tools/files/replace.ts");
    mkdirSync(dirname(path), { recursive: true });
    await replaceFile(path, bytes);
  },
};
