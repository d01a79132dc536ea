import { expect, test } from "vitest";
import { bash, call, calling } from "../support/helpers.ts";
import { DONE, inOrder, makeProject } from "../support/project.ts";

const SHAPE = `\ufeff{\r\n // why\r\n "type": "object", "properties": { "bugs": { "$ref": "#/$defs/n" }, "type": {} },\r\n "required": ["bugs"], "$defs": { "n": { "type": "integer" } },\r\n}`;
const write = (path: string) => call("write", { path, content: "x\n" });

test("--json tells of this process's work alone, and a refusal and the progress go to standard error", async () => {
  const script = inOrder(calling(write("earlier")), DONE, calling(write("a"), bash("rm a"), bash("touch b; exit 3")));
  const project = await makeProject(script, { settings: { permissions: { deny: ["bash(rm *)"] } } });
  expect((await project.run(["-p", "One"])).stderr).toBe("");
  const { code, stdout, stderr } = await project.run(["-c", "--json", "--verbose", "Two"]);
  const result = JSON.parse(stdout);
  expect([code, result]).toEqual([
    0,
    {
      ...{ outcome: "completed", reason: null, text: "Done.", turns: 2, files: ["a", "b"], cost: expect.any(Number) },
      usage: expect.objectContaining({ output: expect.any(Number) }),
      denied: [{ tool: "bash", arguments: { command: "rm a" }, reason: expect.stringContaining("rm *") }],
      session: expect.any(String),
    },
  ]);
  expect(project.log()).toContain(result.session);
  for (const line of [
    /^reprise: Refused: bash rm a/m,
    /^> write a$/m,
    /^bash failed: .*code 3/m,
    /^Run completed: 2 turns/m,
  ])
    expect(stderr).toMatch(line);
});

test.each(["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai"])(
  "--schema on %s prints the value alone, once the model has mended it",
  async (api) => {
    const project = await makeProject([{ text: '{"bugs":"two"}' }, { text: '```json\n{"bugs": 2}\n```' }], { api });
    project.write("shape.json", SHAPE);
    expect(await project.run(["--schema", "shape.json", "Count"])).toEqual({
      code: 0,
      stdout: '{"bugs":2}\n',
      stderr: "",
    });
    expect(project.server.requests[0]!.raw.toString()).toContain("$defs");
    expect(project.texts().at(-1)).toMatch(/bugs.*integer/);
  },
);

test("where no answer fits, nothing is printed", async () => {
  const project = await makeProject(() => ({ text: "Two bugs." }));
  project.write("shape.json", SHAPE);
  const run = await project.run(["-p", "--schema", "shape.json", "Count"]);
  expect(run).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(/No answer fitted/) });
  const { stdout } = await project.run(["--json", "--schema", "shape.json", "Count"]);
  expect(JSON.parse(stdout)).toMatchObject({ outcome: "failed", turns: 4 });
});

test.each([
  ['{"bugs": "integer"}', /is no JSON Schema/],
  ['{"properties": {\n"a": {"type": "int"}}}', /line 2: "properties.a.type"/],
  ['{"items": {\n"$ref": "other.json"}}', /line 2: "items.\$ref" points to nothing/],
  ['{"pattern": "("}', /no regular expression/],
  ['{"type": ', /shape.json, line 1/],
])("the schema %s is refused before any request", async (text, words) => {
  const project = await makeProject();
  project.write("shape.json", text);
  expect(await project.run(["--schema", "shape.json", "Go"])).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(words),
  });
  expect(project.server.requests).toEqual([]);
});
