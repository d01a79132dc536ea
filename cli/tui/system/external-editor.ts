import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import type { Terminal } from "../terminal/terminal.ts";

const isWindows = process.platform === "win32";

/** Lets the user rewrite `text` in their own editor. `setting` is `externalEditor`. */
export async function editExternally(terminal: Terminal, text: string, setting?: string): Promise<string> {
  const command = setting || process.env.VISUAL || process.env.EDITOR || (isWindows ? "notepad" : "nano");
  const folder = await mkdtemp(join(tmpdir(), "reprise-prompt-"));
  const file = join(folder, "prompt.md");
  try {
    await writeFile(file, text);
    const [code] = await terminal.handOver(() => {
      const child = isWindows
        ? spawn(`${command} "${file}"`, { stdio: "inherit", shell: true })
        : spawn("sh", ["-c", `${command} "$1"`, "sh", file], { stdio: "inherit" });
      return once(child, "exit");
    });
    if (code === 127) throw new UserError(`The editor "${command}" was not found. Set $EDITOR or externalEditor.`);
    if (code !== 0) throw new UserError(`The editor "${command}" failed, so the text is as it was.`);
    return (await readFile(file, "utf8")).replace(/^\ufeff|\r?\n$/g, "");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
