import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeHome } from "../sessions/home.ts";
import { until } from "../support/helpers.ts";
import { startProgram } from "../support/program.ts";

function versionWith(cacheHome: string) {
  const { status, stdout, stderr } = spawnSync(process.execPath, ["dist/reprise.cjs", "--version"], {
    env: { XDG_CACHE_HOME: cacheHome },
    encoding: "utf8",
  });
  return { status, stderr, isVersion: /^\d+\.\d+\.\d+\n$/.test(stdout) };
}

function cachesIn(cacheHome: string) {
  const folder = join(cacheHome, "reprise/code");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(process.arch)).map((name) => join(folder, name));
}

const FINE = { status: 0, stderr: "", isVersion: true };

test("a damaged code cache is passed over and written anew", () => {
  const home = mkdtempSync(join(tmpdir(), "reprise-cache-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  expect(versionWith(home)).toEqual(FINE);
  const files = cachesIn(home);
  const damaged = files.map((file) => readFileSync(file).fill(0xa5, 64, 256));
  for (const [index, file] of files.entries()) writeFileSync(file, damaged[index]!);

  expect(versionWith(home)).toEqual(FINE);
  expect(files.length).toBeGreaterThan(0);
  for (const [index, file] of files.entries()) expect(readFileSync(file).equals(damaged[index]!)).toBe(false);
});

test("a session that goes on caches its code while that still holds its start", async () => {
  const home = await makeHome();
  const env = { HOME: home.root, XDG_CACHE_HOME: home.root };
  const { child } = startProgram(["--mode", "rpc"], { cwd: home.cwd, env, input: null });
  await until(() => cachesIn(home.root).length > 0);
  expect(child.exitCode).toBe(null);
});

test("a cache folder that cannot be made does no harm", () => {
  expect(versionWith("/dev/null")).toEqual(FINE);
});
