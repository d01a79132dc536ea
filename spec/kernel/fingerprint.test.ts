import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
const FILE = "machines/fingerprint.ts";
/** All that replay works out again from a log that the same charts wrote. */
const SOURCES = [
  ...readdirSync(join(ROOT, "machines")).map((name) => `machines/${name}`),
  ...["events/queue.ts", "events/default-policy.ts", "projections/compaction.ts", "projections/summary-request.ts"],
].filter((path) => path !== FILE);

test("the fingerprint changes whenever the charts do", async () => {
  const text = SOURCES.sort().map((path) => readFileSync(join(ROOT, path), "utf8").replace(/\s+/g, ""));
  const fingerprint = hash("sha256", text.join()).slice(0, 12);
  const file = readFileSync(join(ROOT, FILE), "utf8").replace(/= "\w*"/, `= "${fingerprint}"`);
  await expect(file).toMatchFileSnapshot(join(ROOT, FILE));
});
