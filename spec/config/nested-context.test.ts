import { expect, test } from "vitest";
import { nestedContextMessage } from "../../actors/workspace/resources/nested-context.ts";
import { homeWith } from "./home.ts";

const FILES = {
  "work/AGENTS.md": "RULE-top",
  "work/api/AGENTS.md": "RULE-api",
  "work/api/my db/CLAUDE.md": "RULE-db",
  "work/api/my db/a.sql": "",
  "work/node_modules/x/AGENTS.md": "RULE-vendor",
  "other/AGENTS.md": "RULE-other",
};

const turn = (name, args, isError = false) => [
  { role: "assistant", content: [{ type: "toolCall", id: "1", name, arguments: args }] },
  { role: "toolResult", toolCallId: "1", isError },
];
const after = ({ cwd }, context) => nestedContextMessage({ cwd, trusted: false, contextFiles: [], warn() {} }, context);
const rules = (message) => message?.content.match(/(?<=RULE-)\w+/g) ?? [];

test.each([
  ["read", { path: "api/my db/a.sql" }, ["api", "db"]],
  ["grep", { path: "./api" }, ["api"]],
  ["bash", { command: "cd api && make" }, ["api"]],
  ["bash", { command: 'cat "api/my db/a.sql" | wc' }, ["api", "db"]],
  ["bash", { command: "echo api; curl api/absent" }, []],
  ["read", { path: "AGENTS.md" }, []],
  ["read", { path: "node_modules/x/AGENTS.md" }, []],
  ["ls", { path: "../other" }, []],
  ["other", { path: "api/\0" }, []],
])("%s with %j brings in %j", (name, args, expected) => {
  expect(rules(after(homeWith(FILES), turn(name, args)))).toEqual(expected);
});

test("a refused call brings in nothing", () => {
  expect(after(homeWith(FILES), turn("ls", { path: "api" }, true))).toBeUndefined();
});

test("a file is sent once while the context holds it, and again once it does not", () => {
  const home = homeWith(FILES);
  const [first, second] = [turn("ls", { path: "api" }), turn("ls", { path: "api/my db" })];
  const saved = JSON.parse(JSON.stringify(after(home, first)));
  expect(rules(after(home, [...first, saved, ...second]))).toEqual(["db"]);
  expect(rules(after(home, second))).toEqual(["api", "db"]);
});
