import { createCipheriv } from "node:crypto";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inheritVersions, readVersion, releaseVersions, VersionStore } from "../../actors/kernel/history/store.ts";
import { keyOf } from "../../actors/kernel/history/versions.ts";
import { scratchFolder } from "../support/home.ts";

const [one, two, fork] = ["one", "two", "fork"].map((id) => ({ id, at: 1 })) as [any, any, any];
const noise = (length: number) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(length));
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => statSync(join(folder, name)))
    .filter((stats) => stats.isFile());

test("edits of a large file that does not compress cost little more than one copy, which only its owner may read", () => {
  const folder = scratchFolder();
  const store = new VersionStore(folder, one);
  const base = noise(8_000_000);
  for (let n = 1; n <= 10; n++) {
    const version = Buffer.concat([base.subarray(0, 4_000_000), Buffer.from("x".repeat(n)), base.subarray(4_000_000)]);
    expect(Buffer.compare(store.get(store.put(version))!, version)).toBe(0);
  }
  expect(filesIn(folder).reduce((sum, { size }) => sum + size, 0)).toBeLessThan(12_000_000);
  expect(filesIn(folder).filter(({ mode }) => mode & 0o077)).toEqual([]);
});

test("a large version is stored as it is now, also if its buffer held the one before, or it grew or shrank", () => {
  const store = new VersionStore(scratchFolder(), one);
  const bytes = noise(2_000_000);
  for (const length of [1_500_000, 1_500_000, 2_000_000, 1_000_000]) {
    const version = bytes.subarray(0, length);
    version[700_000]++;
    expect(store.put(version)).toBe(keyOf(version));
    expect(Buffer.compare(store.get(keyOf(version))!, version)).toBe(0);
  }
});

test("a version goes with the last session that needs it, and a fork needs its source's", () => {
  const folder = scratchFolder();
  const [shared, own] = ["shared", "own"].map((text) => new VersionStore(folder, one).put(Buffer.from(text)));
  new VersionStore(folder, two).put(Buffer.from("shared"));
  inheritVersions(folder, one, fork);
  const left = () => [shared!, own!].map((key) => readVersion(folder, key) !== undefined);
  releaseVersions(folder, one);
  expect(left()).toEqual([true, true]);
  releaseVersions(folder, fork);
  expect(left()).toEqual([true, false]);
  releaseVersions(folder, two);
  expect(filesIn(folder)).toEqual([]);
});

test("a version of format 1 is read, and a damaged one is not", () => {
  const folder = scratchFolder();
  const key = keyOf(Buffer.from("old"));
  writeFileSync(join(folder, key), "old");
  expect(`${readVersion(folder, key)}`).toBe("old");
  writeFileSync(join(folder, key), "odd");
  expect(readVersion(folder, key)).toBeUndefined();
});
