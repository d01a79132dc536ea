import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { shortId } from "../../../events/common/hash.ts";
import { STAND_IN_FOLDER, withoutStandIn } from "../../../tools/bash/stand-in.ts";
import { shippedPath } from "../../../tools/shipped-path.ts";
import type { Home } from "../extensions/runtime.ts";
import { guardingExtensionsOf, guardOptionsOf } from "./guards.ts";

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

let ownTemporary: string | undefined;

/** It is named by its content, so sessions share it, and a child that outlives its parent still finds it. */
function folderWith(files: Record<string, string>, agentDir: string): string {
  const writeIn = (place: string): string => {
    const folder = join(place, STAND_IN_FOLDER, shortId(Object.values(files).join("")));
    for (const [name, text] of Object.entries(files)) {
      if (existsSync(join(folder, name))) continue;
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(join(folder, name), text, { mode: 0o700, fsync: false });
    }
    return folder;
  };
  try {
    return writeIn(agentDir);
  } catch {
    // An agent directory may be read-only, and without these files a child would be Pi, under no guard.
    ownTemporary ??= mkdtempSync(join(tmpdir(), "reprise-"));
    return writeIn(ownTemporary);
  }
}

/**
 * The variables for what extensions start. With them `pi` is reprise, under this agent's guards as they are now, and so
 * is an installed Pi that Node loads by its path.
 */
export function standInVariables(home: Home): NodeJS.ProcessEnv {
  const { canAsk: _, ...guards } = guardOptionsOf(home);
  const extensions = guardingExtensionsOf(home, true);
  const flags = [...(home.options.flags ?? [])].filter(([name]) => extensions.some((one) => one.flags.has(name)));
  const inherited = JSON.stringify({ ...guards, flags, extensions: extensions.map(({ path }) => path) });
  const variables = { REPRISE_AGENT_DIR: home.agentDir, REPRISE_INHERITED: inherited };
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quoted(value)}`);
  const script = `#!/bin/sh\nREPRISE_DEPTH=$((REPRISE_DEPTH + 1)) ${assignments.join(" ")} exec ${quoted(process.execPath)} ${quoted(shippedPath("dist/reprise.cjs"))} "$@"\n`;
  const entry = JSON.stringify(shippedPath("dist/installed-pi.entry.cjs"));
  // A server that an extension has started may outlast this install.
  const preload = `if (require("fs").existsSync(${entry})) require(${entry}).replacePi(${JSON.stringify(variables)});\n`;
  const folder = folderWith({ pi: script, "preload.cjs": preload }, home.agentDir);
  const { PATH, NODE_OPTIONS } = withoutStandIn(process.env);
  return {
    PATH: [folder, PATH].filter(Boolean).join(delimiter),
    NODE_OPTIONS: [NODE_OPTIONS, `--require ${JSON.stringify(join(folder, "preload.cjs"))}`].filter(Boolean).join(" "),
  };
}
