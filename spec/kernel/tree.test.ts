import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DONE, entryOf, isSummary, makeProject } from "../support/project.ts";

async function afterThreePrompts(summary: object = { text: "What was tried." }) {
  const project = await makeProject((request) => (isSummary(request) ? summary : DONE));
  const handle = await project.open();
  for (const prompt of ["One", "Two", "Three"]) await handle.session.prompt(prompt);
  return { project, ...handle, at: (text: string) => entryOf(handle.session, text) };
}

describe("a move", () => {
  test("only appends, hands the chosen prompt back, and can be reversed", async () => {
    const { project, session, at } = await afterThreePrompts();
    const [before, leaf] = [project.read(project.log()), session.branch.at(-1)!.id];
    expect(await session.navigate(at("Two"))).toMatchObject({ editorText: "Two", cancelled: false });
    await session.prompt("Other");
    expect(project.texts()).toEqual(["One", "Done.", "Other"]);
    await session.navigate(leaf);
    await session.prompt("Four");
    expect(project.texts().join(" ")).toBe("One Done. Two Done. Three Done. Four");
    expect(project.read(project.log()).startsWith(before)).toBe(true);
  });

  test("brings back that point's model, level and tools, also after a restart", async () => {
    const project = await makeProject();
    const { agent, session } = await project.open({ model: "other/thinker", thinking: "low", tools: ["read", "grep"] });
    await session.prompt("One");
    const early = session.branch.at(-1)!.id;
    session.setThinkingLevel("high");
    session.setActiveTools(["bash"]);
    session.setModel((await agent.models.find("mock", "mock-1"))!);
    await session.prompt("Two");
    await session.navigate(early);
    await agent.close();
    await project.run(["-c", "-p", "Three"]);
    const [first, , last] = project.server.requests.map(({ body: { messages: _, ...rest } }) => rest);
    expect([last, project.texts()]).toEqual([first, ["One", "Done.", "Three"]]);
  });

  test("to before the first entry leaves a session that works", async () => {
    const { project, session } = await afterThreePrompts();
    await session.navigate(null);
    await session.prompt("Anew");
    const [first, last] = [0, -1].map((index) => project.server.requests.at(index)!.body);
    expect([project.texts(), last.tools, last.messages[0]]).toEqual([["Anew"], first.tools, first.messages[0]]);
  });

  test("summarises the branch that it leaves, back to the common ancestor, in five sections", async () => {
    const { project, session, at } = await afterThreePrompts();
    await session.navigate(at("Two"), { summarize: true, instructions: "mind the ids" });
    const [asked] = project.texts();
    expect(asked).toMatch(/Two.*Three.*mind the ids/s);
    expect([asked!.includes("One"), asked!.match(/^## /gm)!.length]).toEqual([false, 5]);
    await session.prompt("Other");
    expect(project.texts()).toEqual(["One", "Done.", expect.stringContaining("What was tried."), "Other"]);
  });

  test("does not happen if its summary fails", async () => {
    const { session, at } = await afterThreePrompts({ status: 401 });
    await expect(session.navigate(at("Two"), { summarize: true })).rejects.toThrow("nothing has moved");
    expect(session.messages).toHaveLength(6);
  });
});

test("names, labels and custom entries outlast a restart, and the model sees none", async () => {
  const { project, agent, session, at } = await afterThreePrompts();
  session.setName("Unseen\nname");
  session.setLabel(at("Two"), "Unseen label");
  session.append({ type: "custom", customType: "note", data: "Unseen data" });
  await agent.close();
  const later = (await project.open({ continue: true })).session;
  await later.prompt("Four");
  expect([later.name, later.tree().labelOf(entryOf(later, "Two"))?.label]).toEqual(["Unseen name", "Unseen label"]);
  expect(project.server.requests.at(-1)!.raw.includes("Unseen")).toBe(false);
});

test("a fork starts before the chosen prompt, and a clone at the leaf, each in a file that stands alone", async () => {
  const { project, agent, session, at } = await afterThreePrompts();
  const original = project.read(session.path!);
  expect(await agent.fork(at("Two"))).toEqual({ cancelled: false, text: "Two" });
  expect([agent.session.header.parent, project.read(session.path!)]).toEqual([session.path, original]);
  fs.rmSync(session.path!);
  await agent.session.prompt("Forked");
  await agent.clone();
  await agent.session.prompt("Cloned");
  expect([project.texts().join(" "), project.logs().length]).toEqual(["One Done. Forked Done. Cloned", 2]);
});

test.each([["-p"], ["--mode", "json"]])("%s says what replaces a folder and a model that are gone", async (...mode) => {
  const { project, agent, session } = await afterThreePrompts();
  await agent.close();
  const moved = join(project.root, "moved");
  fs.renameSync(project.cwd, moved);
  project.write("../.reprise/models.json", project.server.modelsJson(undefined, { id: "successor" }));
  const { code, stderr } = await project.run(["--session", session.id.slice(0, 8), ...mode, "Four"], { cwd: moved });
  expect([code, project.texts().length]).toEqual([0, 7]);
  expect(stderr).toContain(`${project.cwd} no longer exists. It goes on in ${moved}.`);
  expect(stderr).toContain("mock/mock-1 is not available. Using mock/successor.");
  expect(stderr).toContain(`--session ${session.id.slice(0, 8)}`);
});
