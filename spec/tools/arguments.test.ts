import { Type } from "@sinclair/typebox";
import { describe, expect, test } from "vitest";
import { prepareArguments, validateArguments } from "../../tools/arguments.ts";

const toolOf = (parameters: object) => ({ name: "t", parameters }) as any;
const typed = Type.Object({
  path: Type.String({ format: "unheard-of" }),
  count: Type.Optional(Type.Integer()),
  deep: Type.Optional(Type.Boolean()),
  note: Type.Optional(Type.Union([Type.String(), Type.Null()])),
  mode: Type.Optional(Type.Union([Type.Literal("a"), Type.Literal("b")])),
  items: Type.Optional(Type.Array(Type.Object({ id: Type.Number() }))),
});

describe.each([
  ["TypeBox", typed],
  ["plain JSON Schema", JSON.parse(JSON.stringify(typed))],
])("%s", (_, schema) => {
  const tool = toolOf(schema);

  test("valid arguments come back as the same object", async () => {
    const raw = { path: "12", note: null, extra: 1 };
    expect(((await prepareArguments(tool, raw)) as any).args).toBe(raw);
  });

  test("slips with one reading are repaired in a copy", async () => {
    const raw = Object.freeze({ path: "12", count: "3", deep: "false", note: null, mode: null, items: '{"id":"1"}' });
    const args = { path: "12", count: 3, deep: false, note: null, items: [{ id: 1 }] };
    expect(await prepareArguments(tool, raw)).toEqual({ args });
    expect(await validateArguments(tool, raw)).toHaveProperty("error");
  });

  test.each([
    [{}, /path/],
    [{ path: null }, /- path: /],
    [{ path: "", count: "" }, /- count: /],
    [{ path: "", count: 1.5 }, /- count: /],
    [{ path: "", mode: "c" }, /- mode: .*"a".*"b"/s],
    [{ path: "", items: [{ id: "x" }] }, /- items\[0\]\.id: /],
    [{ path: "", items: "[{broken" }, /- items: /],
  ])("%j is an error that names the field", async (raw, error) => {
    expect(await prepareArguments(tool, raw)).toEqual({ error: expect.stringMatching(error) });
  });
});

test("references resolve, nullable counts, and a broken reference spoils nothing else", async () => {
  const properties = { n: { $ref: "#/$defs/n" }, s: { type: "string", nullable: true }, x: { $ref: "#/nowhere" } };
  const tool = toolOf({ type: "object", properties, required: ["s"], $defs: { n: { type: "number" } } });
  expect(await prepareArguments(tool, { n: "1", s: null, x: [] })).toEqual({ args: { n: 1, s: null, x: [] } });
  expect(await prepareArguments(tool, { n: "one", s: "", x: [] })).toEqual({ error: expect.stringMatching(/- n: /) });
});

test("a raw schema inside a TypeBox one is checked", async () => {
  const tool = toolOf(Type.Object({ mode: Type.Unsafe({ type: "string", enum: ["a"] }) }));
  expect(await validateArguments(tool, { mode: "a" })).toEqual({ args: { mode: "a" } });
  expect(await validateArguments(tool, { mode: "b" })).toEqual({ error: expect.stringMatching(/- mode: /) });
});

test("a tool's own repair cannot change the original, and may throw", async () => {
  const raw = {};
  const mutating = { ...toolOf(typed), prepareArguments: (args: object) => Object.assign(args, { path: "p" }) };
  expect([await prepareArguments(mutating, raw), raw]).toEqual([{ args: { path: "p" } }, {}]);
  const throwing = { ...toolOf(typed), prepareArguments: () => JSON.parse("{") };
  expect(await prepareArguments(throwing, raw)).toEqual({ error: expect.stringMatching(/JSON/) });
});
