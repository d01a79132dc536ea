import { Type } from "@sinclair/typebox";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Settings } from "../../actors/workspace/config/settings.ts";
import { MAX_CONFIG_BYTES, parseConfig } from "../../events/common/config-text.ts";
import { UserError } from "../../events/common/errors.ts";
import { tagged } from "../../events/schema.ts";

const parse = (text) => parseConfig(Buffer.from(text), Settings, "s.json");
const clean = '{\n  "theme": "thé"\n}';

test.each([
  ["a UTF-8 BOM", `\ufeff${clean}`],
  ["UTF-16LE", Buffer.from(`\ufeff${clean}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${clean}`, "utf16le").swap16()],
  ["CRLF", clean.replaceAll("\n", "\r\n")],
  ["comments and a trailing comma", '// mine\n{ /* dark? */ "theme": "thé", }'],
])("a file with %s reads like a clean one", (_name, text) => {
  expect(parse(text)).toEqual({ theme: "thé" });
});

test("a file with no value is an empty object", () => {
  expect([parse(""), parse("// nothing yet\n")]).toEqual([{}, {}]);
});

test.each([
  ['{\n"theme": "a"\n"x": 1}', "s.json, line 3, column 1: expected a comma"],
  ["```json\n{}\n```", /line 1, column 1: a Markdown fence/],
  ['{"theme": True}', /column 11: True is not JSON/],
  ["{\n“theme”: 1}", /line 2, column 1: .*straight double quotes/],
  ['{"shellPath": "C:\\Git"}', /write a backslash as/],
  ['{\r\n"retry": {\r\n"maxRetries": "3"}}', 'line 3: "retry.maxRetries" is wrong: expected integer, found "3"'],
  ['{"steeringMode": "each"}', 'expected "one-at-a-time" or "all", found "each"'],
  ['{"packages": ["a",\n{"source": "b", "skills": "c"}]}', /line 2: "packages\[1\].skills" is wrong: expected array/],
  ['{"packages": [{}]}', '"packages[0].source" is missing'],
  ['{"maxTime": 1e12}', /"maxTime" is wrong/],
  ["[]", "the top level is wrong: expected object, found an array"],
  ['{"__proto__": {"theme": 1}}', /cannot be used as a name/],
  ["[".repeat(100_000), /nested more than 64/],
])("a mistake is named with its place (%#)", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test.each([
  [{ type: "b", size: "x" }, '"size" is wrong: expected number'],
  [{ type: "c" }, '"type" is wrong: expected "a" or "b", found "c"'],
  [{}, '"type" is missing'],
])("in a tagged union, %j is judged as the member that it names", (value, message) => {
  const schema = Type.Union([tagged("a", { name: Type.String() }), tagged("b", { size: Type.Number() })]);
  expect(() => parseConfig(Buffer.from(JSON.stringify(value)), schema, "f")).toThrow(message);
});

test("a long string, which may be a key, is not echoed", () => {
  expect(() => parse('{"maxTurns": "sk-0123456789abcdef"}')).toThrow(/found a string$/);
});

test("a file past the limit is refused", () => {
  expect(() => parse(Buffer.alloc(MAX_CONFIG_BYTES + 1, " "))).toThrow(/larger than 16 MB/);
});

test("a cut file gives a value or a UserError, never another failure", () => {
  fc.assert(
    fc.property(fc.json({ maxDepth: 4 }), fc.nat(60), (json, length) => {
      try {
        parseConfig(Buffer.from(json.slice(0, length)), Type.Unknown(), "s.json");
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
