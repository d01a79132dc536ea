import { existsSync } from "node:fs";
import { join } from "node:path";

/** The `bash.exe` in these folders starts WSL: another system, with other paths and programs. */
const WSL_FOLDER = /[\\/](system32|sysnative|windowsapps)[\\/]?$/i;

function windowsCandidates(env: NodeJS.ProcessEnv): string[] {
  const folders = env.PATH?.split(";").filter((at) => at && !WSL_FOLDER.test(at)) ?? [];
  const roots = [env.ProgramFiles, env["ProgramFiles(x86)"], env.LOCALAPPDATA && join(env.LOCALAPPDATA, "Programs")];
  return [
    ...roots.flatMap((root) => (root ? join(root, "Git/bin/bash.exe") : [])),
    // Git's installer puts only its cmd folder on the path.
    ...folders.filter((at) => existsSync(join(at, "git.exe"))).map((at) => join(at, "../bin/bash.exe")),
    ...folders.map((at) => join(at, "bash.exe")),
  ];
}

export function findShell(platform: string = process.platform, env: NodeJS.ProcessEnv = process.env): string {
  // The bash of macOS is version 3.2, and models write for later ones.
  const installed = platform === "darwin" ? ["/opt/homebrew/bin/bash", "/usr/local/bin/bash"] : [];
  const candidates =
    platform === "win32"
      ? windowsCandidates(env)
      : [...installed, "/bin/bash", ...(env.PATH?.split(":") ?? []).map((at) => join(at, "bash"))];
  return candidates.find((path) => existsSync(path)) ?? "sh";
}
