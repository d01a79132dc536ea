import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { shortId } from "../../../events/common/hash.ts";
import { STAND_IN_FOLDER, withoutStandIn } from "../../../tools/bash/stand-in.ts";
import { shippedPath } from "../../../tools/shipped-path.ts";
import type { Home } from "../extensions/runtime.ts";
import { guardingExtensionsOf, guardOptionsOf } from "./guards.ts";

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * The `PATH` for what extensions start. Its `pi` is reprise, under this agent's guards as they are now. The script is
 * named by its content, so sessions share it and a child that outlives its parent still finds it.
 */
export function pathWithPi(home: Home): string | undefined {
  const { canAsk: _, ...guards } = guardOptionsOf(home);
  const extensions = guardingExtensionsOf(home, true);
  const flags = [...(home.options.flags ?? [])].filter(([name]) => extensions.some((one) => one.flags.has(name)));
  const inherited = { ...guards, flags, extensions: extensions.map(({ path }) => path) };
  const variables = `REPRISE_DEPTH=$((REPRISE_DEPTH + 1)) REPRISE_AGENT_DIR=${quoted(home.agentDir)} REPRISE_INHERITED=${quoted(JSON.stringify(inherited))}`;
  const script = `#!/bin/sh\n${variables} exec ${quoted(process.execPath)} ${quoted(shippedPath("dist/reprise.cjs"))} "$@"\n`;
  const folder = join(home.agentDir, STAND_IN_FOLDER, shortId(script));
  const { PATH } = withoutStandIn(process.env);
  try {
    if (!existsSync(join(folder, "pi"))) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(join(folder, "pi"), script, { mode: 0o700, fsync: false });
    }
  } catch {
    // An agent directory that cannot be written must not keep extensions from loading.
    return PATH;
  }
  return [folder, PATH].filter(Boolean).join(delimiter);
}
