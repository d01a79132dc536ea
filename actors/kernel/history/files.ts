import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { isInside, realPath } from "../../../tools/files/paths.ts";

/** The user's files, as undo sees them. Undefined stands for no file. */
export interface Files {
  /** What the log calls a file. One in the project is named from its root, so that a fork or a move takes it along. */
  nameOf(path: string): string;
  read(name: string): Uint8Array | undefined;
  write(name: string, bytes: Uint8Array | undefined): Promise<void>;
}

export function localFiles(cwd: string): Files {
  return {
    nameOf(path: string): string {
      const root = [cwd, realPath(cwd)].find((folder) => isInside(folder, path));
      return root ? relative(root, path) : path;
    },
    read(name: string): Uint8Array | undefined {
      const stats = statSync(resolve(cwd, name), { throwIfNoEntry: false });
      if (stats && !stats.isFile()) throw new Error("it is no longer a file");
      return stats && readFileSync(resolve(cwd, name));
    },
    async write(name: string, bytes: Uint8Array | undefined): Promise<void> {
      const path = resolve(cwd, name);
      if (!bytes) return rmSync(path);
      const { replaceFile } = await import("../../../tools/files/replace.ts");
      mkdirSync(dirname(path), { recursive: true });
      await replaceFile(path, bytes);
    },
  };
}
