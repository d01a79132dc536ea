import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A temporary project and agent directory, so that an example touches none of your files, settings or sessions. */
export function scratch() {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "reprise-example-")));
  process.once("exit", () => rmSync(cwd, { recursive: true }));
  return { cwd, agentDir: join(cwd, ".agent") };
}
