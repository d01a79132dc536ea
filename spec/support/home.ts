import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { type Script, startModelServer } from "./model-server.ts";
import { CACHE, type Launch, startProgram } from "./program.ts";

export type FileContent = string | Uint8Array | object;

/** A folder that is removed when the test ends, after all that the test has started since. */
export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reprise-test-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Makes the file's folders too. An object is written as JSON. */
export function writeFile(path: string, content: FileContent) {
  fs.mkdirSync(dirname(path), { recursive: true });
  const isRaw = typeof content === "string" || content instanceof Uint8Array;
  fs.writeFileSync(path, isRaw ? content : JSON.stringify(content));
  return path;
}

/** A home folder with an empty project in it, and a model server. Relative paths start at the project. */
export async function homeWithModel(script: Script, projectName = "work") {
  const root = scratchFolder();
  const [cwd, agentDir] = [join(root, projectName), join(root, ".reprise")];
  const server = await startModelServer(script);
  onTestFinished(() => server.close());
  fs.mkdirSync(cwd);
  const start = (args: string[], { env, ...launch }: Launch = {}) =>
    startProgram(args, { cwd, ...launch, env: { HOME: root, TMPDIR: root, XDG_CACHE_HOME: CACHE, ...env } });
  return {
    ...{ root, cwd, agentDir, server, start },
    run: (args: string[], launch?: Launch) => start(args, launch).done,
    write: (path: string, content: FileContent) => writeFile(resolve(cwd, path), content),
    read: (path: string) => fs.readFileSync(resolve(cwd, path), "utf8"),
    exists: (path: string) => fs.existsSync(resolve(cwd, path)),
    logs: () =>
      fs
        .readdirSync(root, { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(".jsonl"))
        .map((name) => join(root, name))
        .sort(),
  };
}
