import { expect, test } from "vitest";
import { maskSecrets, SECRET_MASK } from "../../tools/secrets.ts";
import { workspace } from "./workspace.ts";

const KEY = "sk-made-up-0123456789abcdefghij";

test("every string is masked, in a copy", () => {
  const result = { content: [{ text: `A=${KEY} B=${KEY}-longer short` }], details: { [KEY]: [KEY, 1, null] } };
  expect(maskSecrets(result, [KEY, `${KEY}-longer`, "short"])).toEqual({
    content: [{ text: `A=${SECRET_MASK} B=${SECRET_MASK} short` }],
    details: { [SECRET_MASK]: [SECRET_MASK, 1, null] },
  });
  expect(result.details[KEY]![0]).toBe(KEY);
});

test("text that only shares a key's prefix is left as it is", () => {
  const result = { text: 'key.startsWith("sk-made-up-")' };
  expect(maskSecrets(result, [KEY])).toBe(result);
});

test("a secret that a tool cut in two is masked", async () => {
  const { call } = workspace({
    head: "x".repeat(1980) + KEY + "x".repeat(3000) + KEY + "x".repeat(480),
    line: "y".repeat(480) + KEY,
  });
  const results = [
    await call("read", { path: "head" }),
    await call("bash", { command: "cat head" }),
    await call("grep", { pattern: "y" }),
    { text: `${KEY.slice(10)} and the rest of a tail` },
  ];
  for (const result of results) {
    expect(result.text).toContain("012345678");
    expect(JSON.stringify(maskSecrets(result, [KEY]))).not.toContain("012345678");
  }
});

test("a key's public prefix at the end of a text is no key", () => {
  const texts = ["starts with sk-proj-", "sk-ant-api03-…", "eyJhbGciOiJIUzI1NiJ9"];
  const keys = ["sk-proj-0123456789abcdef", "sk-ant-api03-0123456789abcdef", "eyJhbGciOiJIUzI1NiJ9.0123456789.abc"];
  expect(maskSecrets(texts, keys)).toBe(texts);
  expect(maskSecrets(`a…${KEY.slice(15)} b`, [KEY])).toBe(`a…${SECRET_MASK} b`);
});
