import { expect, test } from "vitest";
import { call, calling } from "../support/helpers.ts";
import { inOrder, makeProject, tool } from "../support/project.ts";

const GPT = { api: "openai-responses", model: { id: "gpt-5.4" }, settings: { defaultModel: "gpt-5.4" } };
const offersPatch = (project: Awaited<ReturnType<typeof makeProject>>) =>
  project.server.requests.at(-1)!.body.tools.some(({ name }: any) => name === "apply_patch");

test("a GPT model gets apply_patch until it is swapped, also after a resume, and undo reverses a patch", async () => {
  const input = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n-1\n+2\n*** Delete File: c\n*** End Patch";
  const project = await makeProject(inOrder(calling(call("apply_patch", { input }))), GPT);
  project.write("a", "1\n");
  project.write("c", "3\n");
  const { agent, session } = await project.open();
  await session.prompt("Go");
  expect([offersPatch(project), project.read("b"), project.exists("c")]).toEqual([true, "2\n", false]);
  await session.undo();
  expect([project.read("a"), project.read("c"), project.exists("b")]).toEqual(["1\n", "3\n", false]);
  await session.prompt("Again");
  await agent.close();
  expect(await project.run(["-c", "--model", "other/thinker", "-p", "Go"])).toMatchObject({ code: 0 });
  expect(offersPatch(project)).toBe(false);
});

test.each([
  [{ hooks: { beforeToolCall: () => undefined } }, false],
  [{ tools: ["-apply_patch"] }, false],
  [{ excludeTools: ["write"] }, false],
  [{ tools: ["read", "edit", "write"] }, false],
  [{ tools: ["+apply_patch"], hooks: { beforeToolCall: () => undefined } }, true],
])("apply_patch is no way around %j", async (options, isOffered) => {
  const project = await makeProject(undefined, GPT);
  await (await project.open(options)).session.prompt("Go");
  expect(offersPatch(project)).toBe(isOffered);
});

test("a misspelled name reaches the one tool that fits, and hooks see the real name", async () => {
  const names = ["Read", "functions.read", "LOOKUP", "Grep"];
  const project = await makeProject(inOrder(calling(...names.map((name) => call(name, { path: "f" })))), {
    api: "anthropic-messages",
  });
  project.write("f", "text");
  const seen: string[] = [];
  const { session } = await project.open({
    hooks: { beforeToolCall: ({ toolCall }) => void seen.push(toolCall.name) },
  });
  for (const name of ["look_up", "lookUp"]) session.tools.add(tool(name, () => "ran"));
  await session.prompt("Go");
  const missing = expect.stringMatching(/^There is no tool/);
  expect([project.results(), seen]).toEqual([
    ["text", "text", missing, missing],
    ["read", "read"],
  ]);
});

test("the caps are settings, and an edit keeps a key that was shown masked", async () => {
  const [key, mask] = ["made-up-key-0123456789", "[masked credential]"];
  const edit = call("edit", { path: ".env", oldText: `KEY=${mask}`, newText: `API_KEY=${mask}` });
  const project = await makeProject(inOrder(calling(call("read", { path: ".env" })), calling(edit)), {
    settings: { toolOutput: { lineLength: 100 } },
  });
  project.write(".env", `KEY=${key}\n${"x".repeat(200)}\n`);
  await (await project.open({ env: { OPENAI_API_KEY: key } })).session.prompt("Go");
  expect(project.results()[0]).toContain(`KEY=${mask}\n${"x".repeat(100)}…\n`);
  expect([project.read(".env").split("\n")[0], project.read(project.log()).includes(key)]).toEqual([
    `API_KEY=${key}`,
    false,
  ]);
});

test("a rule holds for every file of a patch, and in the folder that a command names", async () => {
  const input = "*** Begin Patch\n*** Add File: a\n+1\n*** Update File: b\n*** Move to: kept/b\n*** End Patch";
  const calls = calling(call("apply_patch", { input }), call("bash", { cmd: "echo >b", workdir: "kept" }));
  const project = await makeProject(inOrder(calls), {
    ...GPT,
    settings: { ...GPT.settings, permissions: { deny: ["edit(kept/**)"] } },
  });
  project.write("b", "");
  project.write("kept/other", "");
  await (await project.open()).session.prompt("Go");
  expect(project.results()).toEqual(Array(2).fill(expect.stringContaining("edit(kept/**)")));
  expect(["a", "kept/b"].filter((name) => project.exists(name))).toEqual([]);
});
