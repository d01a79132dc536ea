import { Type } from "@sinclair/typebox";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyConfigEdit } from "../../events/common/config-edit.ts";
import { parseConfig } from "../../events/common/config-text.ts";

test.each([
  ["", ["a", "b"], 1, '{\n  "a": {\n    "b": 1\n  }\n}\n'],
  ["// note", ["a"], 1, '// note\n{\n  "a": 1\n}\n'],
  ['{\n  "a": 1 // about a\n}', ["b"], 2, '{\n  "a": 1, // about a\n  "b": 2\n}'],
  ['{\n  "a": 1, // about a\n  "b": 2\n}', ["b"], undefined, '{\n  "a": 1 // about a\n}'],
  ['{ "l": ["x"] }', ["l", -1], "y", '{ "l": ["x", "y"] }'],
  ['{ "l": ["x", "y"] }', ["l", 0], undefined, '{ "l": ["y"] }'],
  ['{"a": 1, "a": 2}', ["a"], 3, '{"a": 1, "a": 3}'],
  ['{"a": 1, "a": 2}', ["a"], undefined, "{}"],
  ['{"a": 1}', ["x", "y"], undefined, '{"a": 1}'],
  ['{"a": null}', ["a", "b"], 1, '{"a": {\n  "b": 1\n}}'],
])("%j with %j set to %j", (text, path, value, expected) => {
  expect(applyConfigEdit(text, { path, value })).toBe(expected);
});

test("any run of changes to a list gives that list and loses no comment, however it was laid out", () => {
  const gap = fc.constantFrom("", " ", "\n  ", "\r\n", " // c, ]\n", "/* c, */");
  const items = fc.array(fc.tuple(gap, fc.nat(99), gap), { maxLength: 4 });
  const changes = fc.array(fc.tuple(fc.nat(), fc.constantFrom("append", "replace", "remove")), { maxLength: 5 });
  fc.assert(
    fc.property(items, fc.boolean(), gap, changes, (written, hasComma, tail, steps) => {
      const original = `{"l": [${written.map((item) => item.join("")).join(",")}${hasComma && written.length ? "," : ""}${tail}]}`;
      const list: unknown[] = written.map(([, number]) => number);
      let text = original;
      for (const [pick, change] of steps) {
        const at = change === "append" || list.length === 0 ? -1 : pick % list.length;
        const value = change === "remove" && at >= 0 ? undefined : { pick };
        list.splice(at < 0 ? list.length : at, 1, ...(value ? [value] : []));
        text = applyConfigEdit(text, { path: ["l", at], value });
      }
      expect(parseConfig(Buffer.from(text), Type.Unknown(), "f")).toEqual({ l: list });
      expect(text.split(" c, ")).toHaveLength(original.split(" c, ").length);
    }),
    { seed: 2, numRuns: 1000 },
  );
});
