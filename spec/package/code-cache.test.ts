import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

function versionWith(cacheHome: string) {
  const { status, stdout, stderr } = spawnSync(process.execPath, ["dist/reprise.cjs", "--version"], {
    env: { XDG_CACHE_HOME: cacheHome },
    encoding: "utf8",
  });
  return { status, stderr, isVersion: /^\d+\.\d+\.\d+\n$/.test(stdout) };
}

const FINE = { status: 0, stderr: "", isVersion: true };

test("a damaged code cache is passed over and written anew", () => {
  const home = mkdtempSync(join(tmpdir(), "reprise-cache-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  expect(versionWith(home)).toEqual(FINE);
  const files = readdirSync(join(home, "reprise/code")).map((name) => join(home, "reprise/code", name));
  const damaged = files.map((file) => readFileSync(file).fill(0xa5, 64, 256));
  for (const [index, file] of files.entries()) writeFileSync(file, damaged[index]!);

  expect(versionWith(home)).toEqual(FINE);
  expect(files.length).toBeGreaterThan(0);
  for (const [index, file] of files.entries()) expect(readFileSync(file).equals(damaged[index]!)).toBe(false);
});

test("a cache folder that cannot be made does no harm", () => {
  expect(versionWith("/dev/null")).toEqual(FINE);
});
