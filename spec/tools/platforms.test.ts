import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findShell } from "../../tools/bash/find-shell.ts";
import { endTree } from "../../tools/bash/process-tree.ts";
import { scratchFolder, writeFile } from "../support/home.ts";

test("on Windows the shell is Git's bash, and never the one that starts WSL", () => {
  const root = scratchFolder();
  const folders = ["Windows/System32", "WindowsApps", "tools/Git/cmd"].map((folder) => join(root, folder));
  for (const folder of folders.slice(0, 2)) writeFile(join(folder, "bash.exe"), "");
  const env = { PATH: folders.join(";") };
  expect(findShell("win32", env)).toBe("sh");
  writeFile(join(root, "tools/Git/cmd/git.exe"), "");
  const gitBash = writeFile(join(root, "tools/Git/bin/bash.exe"), "");
  expect(findShell("win32", env)).toBe(gitBash);
});

test.runIf(process.platform === "linux")("on macOS a daemon is found by the marker that ps shows", async () => {
  const [folder, marker] = [scratchFolder(), `REPRISE_COMMAND_${randomUUID().slice(0, 8)}`];
  const daemon = spawn("sleep", ["60"], {
    detached: true,
    stdio: "ignore",
    env: { PATH: process.env.PATH, [marker]: "1" },
  });
  onTestFinished(() => void daemon.kill());
  // As that of macOS, this ps shows an environment for -E only. It knows of no process but the daemon.
  const ps = `#!/bin/sh
    case "$*" in *-E*command=*) shown="${marker}=1";; esac
    grep -qs "^State:.[^Z]" /proc/${daemon.pid}/status && echo "${daemon.pid} 1 ${daemon.pid} Ss sleep 60 $shown"`;
  chmodSync(writeFile(join(folder, "ps"), ps), 0o755);
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const exit = once(daemon, "exit");
  await endTree({ marker }, "darwin");
  expect((await exit)[1]).toBe("SIGTERM");
});
