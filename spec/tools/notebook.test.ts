import { expect, test } from "vitest";
import { workspace } from "./workspace.ts";

const plot = { output_type: "display_data", metadata: {}, data: { "image/png": "QUJD".repeat(20_000) } };
const code = (source: string[], outputs: object[] = []) => ({
  cell_type: "code",
  metadata: { scale: 1.5 },
  outputs,
  source,
});
const cells = [
  { cell_type: "markdown", metadata: {}, source: "# Title" },
  code(['x = "é"\n', "plot(x)"], [{ output_type: "stream", text: ["1%\r9%\n"] }, plot]),
  code(["print(x)"]),
];
const fileOf = (some: object[]) =>
  `${JSON.stringify({ cells: some, nbformat: 4, nbformat_minor: 4 }, null, 1).replaceAll("1.5", "1.0")}\n`;
const SHOWN = `--- cell 1: markdown ---
# Title
--- cell 2: code ---
x = "é"
plot(x)
--- output ---
9%
[image/png]
--- cell 3: code ---
print(x)
`;
const added = { cell_type: "code", execution_count: null, metadata: {}, outputs: [], source: ["y = 1"] };

test("a notebook is shown as its cells, and can be written back as it was shown", async () => {
  const { call, text } = workspace({ "a.ipynb": fileOf(cells) });
  expect((await call("read", { path: "a.ipynb" })).text).toBe(SHOWN);
  await call("write", { path: "a.ipynb", content: SHOWN.replace("print", "show") });
  expect(text("a.ipynb")).toBe(fileOf(cells).replace("print", "show"));
});

test.each([
  ['"é"\nplot', '"a"\n\nplot', [cells[0], { ...cells[1], source: ['x = "a"\n', "\n", "plot(x)"] }, cells[2]]],
  ["# Title\n", "# Title\n--- cell 2: code ---\ny = 1\n", [cells[0], added, cells[1], cells[2]]],
  ["--- cell 3: code ---\nprint(x)\n", "", cells.slice(0, 2)],
  ["--- output ---\n9%\n[image/png]\n", "", [cells[0], { ...cells[1], outputs: [] }, cells[2]]],
  ['"# Title"', '"# As JSON"', [{ ...cells[0], source: "# As JSON" }, cells[1], cells[2]]],
  ["[image/png]", "[image/png]\nlost()", cells],
])("an edit of %j changes no other byte", async (oldText, newText, after) => {
  const { edit, text } = workspace({ "a.ipynb": fileOf(cells) });
  expect((await edit("a.ipynb", oldText, newText)).isError).toBe(after === cells);
  expect(text("a.ipynb")).toBe(fileOf(after as object[]));
});

test("a line that looks like a heading stays in its cell, and a broken notebook is text", async () => {
  const { call, edit, text } = workspace({
    "a.ipynb": fileOf([code(["a\n", "--- cell 2: code ---"])]),
    "b.ipynb": "{",
  });
  await edit("a.ipynb", "a\n", "b\n");
  expect(JSON.parse(text("a.ipynb")).cells).toMatchObject([{ source: ["b\n", "--- cell 2: code ---"] }]);
  expect((await call("read", { path: "b.ipynb" })).text).toBe("{");
});

test.each([
  ["a BOM and CRLF", (json: string) => `\ufeff${json.replaceAll("\n", "\r\n")}`],
  ["no indentation", (json: string) => JSON.stringify(JSON.parse(json))],
])("a notebook saved with %s reads and edits the same", async (_, saved) => {
  const { call, edit, text } = workspace({ "a.ipynb": saved(fileOf(cells)) });
  expect((await call("read", { path: "a.ipynb" })).text).toBe(SHOWN);
  await edit("a.ipynb", "print", "show");
  expect(text("a.ipynb")).toBe(saved(fileOf(cells).replace("print", "show")));
});
