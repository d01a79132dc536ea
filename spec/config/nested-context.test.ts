import { expect, test } from "vitest";
import { nestedContextMessage } from "../../actors/workspace/resources/nested-context.ts";
import { emptyReply } from "../../events/content.ts";
import { EMPTY_BRANCH, withEntries } from "../../projections/branch.ts";
import { homeWith } from "./home.ts";

const FILES = {
  "work/AGENTS.md": "RULE-top",
  "work/api/AGENTS.md": "RULE-api",
  "work/api/my db/CLAUDE.md": "RULE-db",
  "work/api/my db/a.sql": "",
  "work/node_modules/x/AGENTS.md": "RULE-vendor",
  "other/AGENTS.md": "RULE-other",
};

const entry = (message, more = {}) => ({ type: "message", message, ...more });
const turn = (result) => [
  entry(emptyReply({ api: "", provider: "", id: "" }, 0)),
  entry({ role: "toolResult", content: [] }, result),
];
const reading = (path) => ({ did: { reads: [path] } });
const running = (command) => ({ did: { commands: [command] } });
const after = ({ cwd }, entries) =>
  nestedContextMessage({ cwd, trusted: false, contextFiles: [], warn() {} }, withEntries(EMPTY_BRANCH, entries));
const rules = (message) => message?.content.match(/(?<=RULE-)\w+/g) ?? [];

test.each([
  [reading("api/my db/a.sql"), ["api", "db"]],
  [reading("./api"), ["api"]],
  [{ changes: [{ path: "api/my db/a.sql" }] }, ["api", "db"]],
  [running("cd api && make"), ["api"]],
  [running('cat "api/my db/a.sql" | wc'), ["api", "db"]],
  [running("echo api; curl api/absent"), []],
  [reading("AGENTS.md"), []],
  [reading("node_modules/x/AGENTS.md"), []],
  [reading("../other"), []],
  [reading("api/\0"), []],
  [{ refused: "denied" }, []],
])("a result with %j brings in %j", (result, expected) => {
  expect(rules(after(homeWith(FILES), turn(result)))).toEqual(expected);
});

test("a file is sent once while the context holds it, and again once it does not", () => {
  const home = homeWith(FILES);
  const [first, second] = [turn(reading("api")), turn(reading("api/my db"))];
  const saved = entry(JSON.parse(JSON.stringify(after(home, first))));
  expect(rules(after(home, [...first, saved, ...second]))).toEqual(["db"]);
  expect(rules(after(home, second))).toEqual(["api", "db"]);
});
