import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import fc from "fast-check";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Capture } from "../../tools/bash/capture.ts";
import { Spool } from "../../tools/bash/spool.ts";
import { USUAL_CAPS } from "../../tools/output/caps.ts";
import { present } from "../../tools/output/present.ts";
import { scratchFolder } from "../support/home.ts";
import { workspace } from "./workspace.ts";

beforeEach(() => {
  vi.stubEnv("TMPDIR", scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
});

function shown(output: string, caps = USUAL_CAPS, sifts = true) {
  const capture = new Capture({ sifts });
  capture.push(Buffer.from(output));
  return present(capture.finish(), caps);
}
const passing = (count: number) =>
  Array.from({ length: count }, (_, n) => `ok ${n} reports an error: fails\n`).join("");

test.each([
  ["not ok 7 parses\n  ---\n  expected: 1\n  actual: 2", "actual: 2"],
  ["\x1b[31m  ● parses\x1b[0m\n\n    Received: 2", "Received: 2"],
  ["--- FAIL: TestParse (0.00s)\n    parse_test.go:9: got 2", "got 2"],
  ['Traceback (most recent call last):\n  File "a.py", line 3\nKeyError: 2', 'File "a.py"'],
  ["error[E0308]: mismatched types\n --> src/lib.rs:3:5", "src/lib.rs:3:5"],
  [`src/a.js\n${"  1:1  warning  unused  no-var\n".repeat(3)}  6:16  error  undefined  no-undef`, "src/a.js"],
  ["Row 5 does not add up", "Row 5"],
])("%j in the middle is shown", async (failure, part) => {
  const { text } = await shown(`${passing(2000)}${failure}\n${passing(2000)}`);
  expect([text.includes(part), text.length < 3000]).toEqual([true, true]);
});

test.each([
  [3000, true],
  [200_000, true],
  [200_000, false],
])("a failure after %i lines has its number in the full output (searched as it comes: %s)", async (count, sifts) => {
  const output = `${passing(count)}a.c:3:1: error: no\n  3 | x\n${passing(count)}last`;
  const { text, details } = await shown(output, USUAL_CAPS, sifts);
  expect(text).toContain(`\n${count + 1}: a.c:3:1: error: no\n${count + 2}:   3 | x\n`);
  const [, from, first] = /\[From line (\d+):\]\n(.*)/.exec(text)!;
  expect(fs.readFileSync(details!.fullOutputPath!, "utf8").split("\n")[Number(from) - 1]).toBe(first);
});

test("failures that find no room are counted, and one of another kind goes before them", async () => {
  const errors = Array.from({ length: 3000 }, (_, n) => `a.ts(${n},1): error TS2304: Cannot find name 'x${n}'.\n`);
  errors[2000] = "b.ts(1,1): error TS1005: Semicolon expected.\n";
  const { text } = await shown(errors.join(""));
  expect(text).toContain("2001: b.ts(1,1)");
  expect(text.match(/error TS/g)!.length + Number(/Not shown: (\d+) more error lines/.exec(text)![1])).toBe(3000);
});

test.each([
  ["kept\n1%\r50%\r100%\r\nend\n", "kept\n100%\nend\n"],
  ["a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\nend\n", "a 2\nb 2\nend\n"],
  ["-\x1b[1G\\\x1b[1G\x1b[0Kdone\n10%\b\b\b99%", "done\n99%"],
  [`a\n${"retrying\n".repeat(5000)}b\n`, "a\nretrying\n[That line 4999 more times.]\nb\n"],
  ["}\n}\n}\n}\n}\n}\n", "}\n}\n}\n}\n}\n}\n"],
])("redrawn and repeated lines are folded: %#", async (output, text) => {
  expect(await shown(output)).toEqual({ text });
});

test("any output fits the cap, well formed, with both its ends", async () => {
  const line = fc.tuple(fc.constantFrom("ok ", "error: ", "  😀", "warning: ", "\r", ""), fc.nat(400), fc.nat(99));
  const property = fc.asyncProperty(fc.array(line, { size: "large" }), async (parts) => {
    const body = parts.map(([start, length, n]) => `${start}${"😀".repeat(length)}${n}\n`).join("");
    const { text } = await shown(`FIRST\n${body}LAST\n`, { ...USUAL_CAPS, commandBytes: 4000, lineLength: 501 });
    expect(text).toMatch(/^FIRST\n(.*\n)?LAST\n/s);
    expect([Buffer.byteLength(text) <= 4000 + 300, text.isWellFormed()]).toEqual([true, true]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("caps come from the options, and shrink with the model's window", async () => {
  const f = Array.from({ length: 900 }, (_, n) => `line ${n} of text\n`).join("");
  const small = { model: { contextWindow: 8000 } as any };
  const [usual, capped] = [workspace({ f }), workspace({ f }, { caps: { commandBytes: 2000, fileBytes: 1000 } })];
  for (const [name, args] of [
    ["read", { path: "f" }],
    ["bash", { command: "cat f" }],
  ] as const) {
    expect((await usual.call(name, args)).text).toBe(f);
    expect((await usual.call(name, args, small)).text.length).toBeLessThan(8100);
    expect((await capped.call(name, args)).text.length).toBeLessThan(2000);
  }
});

test.each([true, false])("a search that has had enough failures says so (as it comes: %s)", async (sifts) => {
  const failures = Array.from({ length: 300_000 }, (_, n) => `a.c:${n}:1: error: no\n`).join("");
  const { text, details } = await shown(failures, USUAL_CAPS, sifts);
  expect(text).toContain("Not all of it was searched");
  expect(fs.statSync(details!.fullOutputPath!).size).toBe(failures.length);
});

test("a line without end is not searched, since that would take memory without end", async () => {
  expect((await shown("x".repeat(65 << 20))).text).toContain("Not all of it was searched");
});

test("a huge output without failures was searched whole, and leaves only its own file", async () => {
  const { text } = await shown("1234567\n".repeat(500_000));
  expect(text).not.toContain("Not all of it was searched");
  expect(fs.readdirSync(process.env.TMPDIR!)).toHaveLength(1);
});

test("a saved output is whole, however its blocks are shared between the cache and the disk", () => {
  const bytes = randomBytes(9 << 20);
  const sizes = fc.array(fc.integer({ min: 1, max: 1 << 20 }), { minLength: 1, maxLength: 9, size: "max" });
  fc.assert(
    fc.property(sizes, fc.nat(2), fc.nat(3), (pieces, slowFrom, slowFor) => {
      let [written, now] = [0, 0];
      // The cache slows down at some block, and later so does the disk.
      const spool = new Spool(
        () => (now += written >> 20 >= slowFrom + slowFor ? 500 : written >> 20 >= slowFrom ? 20 : 0),
      );
      for (const size of pieces) {
        spool.write(bytes.subarray(written, written + size));
        written += size;
      }
      const path = spool.close().fullOutputPath!;
      expect(fs.readFileSync(path).equals(bytes.subarray(0, written))).toBe(true);
      fs.rmSync(path);
    }),
    { seed: 1, numRuns: 60 },
  );
});
