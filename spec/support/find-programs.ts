import { spawnSync } from "node:child_process";
import type { TestProject } from "vitest/node";

/** For each program that some tests need, a command that prints its path if it works. */
const PROBES = {
  tmux: "tmux -V >/dev/null && command -v tmux",
  Chromium: 'command -v "${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome',
  clangd: "command -v clangd",
  bubblewrap: "bwrap --unshare-all --ro-bind / / --proc /proc true && command -v bwrap",
};

export type Program = keyof typeof PROBES;

declare module "vitest" {
  interface ProvidedContext {
    programs: Record<string, string>;
  }
}

/** Runs once before the tests. What it returns runs after them. */
export default function findPrograms(project: TestProject) {
  const paths = Object.entries(PROBES).map(([name, probe]) => [
    name,
    spawnSync("sh", ["-c", probe], { encoding: "utf8" }).stdout.trim(),
  ]);
  project.provide("programs", Object.fromEntries(paths));
  const missing = paths.flatMap(([name, path]) => (path ? [] : [name])).join(", ");
  if (missing && process.env.REPRISE_TEST_ALL)
    throw new Error(`No test may be left out, and these do not work: ${missing}.`);
  return () => {
    if (missing)
      process.stderr.write(`Left out the tests that need what is missing or does not work here: ${missing}.\n`);
  };
}
