import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { scratchFolder } from "../support/home.ts";

/** Builds a program that makes the tool calls in its argument and prints the results, to be killed or limited. */
export async function buildHost() {
  const directory = join(scratchFolder(), "dist");
  // The tools find their native libraries from where they run.
  symlinkSync(join(import.meta.dirname, "../../node_modules"), join(directory, "../node_modules"));
  await build({
    input: {
      host: join(import.meta.dirname, "host-program.ts"),
      "reaper.entry": join(import.meta.dirname, "../../tools/bash/reaper.entry.ts"),
    },
    platform: "node",
    external: /photon/,
    output: { dir: directory, format: "cjs", entryFileNames: "[name].cjs", chunkFileNames: "[name]-[hash].cjs" },
  });
  return join(directory, "host.cjs");
}
