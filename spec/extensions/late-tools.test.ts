import { expect, test } from "vitest";
import { call, calling } from "../support/helpers.ts";
import { DONE, makeProject } from "../support/project.ts";

const EXTENSION = `export default (pi) => {
  pi.on("before_agent_start", () => {});
  pi.registerTool({
    ...{ name: "late", description: "Comes late.", parameters: { type: "object" }, execute() {} },
    ...{ promptSnippet: "A latecomer", promptGuidelines: ["Use it sparingly."] },
  });
  pi.on("session_start", (_event, { sessionManager }) => {
    if (!sessionManager.getBranch().some(({ type }) => type === "message")) pi.setActiveTools(["read", "bash"]);
  });
  pi.on("tool_result", () => pi.setActiveTools(["late", "bash", "read"]));
};`;

async function bodiesWith(compat: object) {
  const project = await makeProject([calling(call("bash", { command: "true" })), DONE, DONE], {
    api: "anthropic-messages",
    model: { compat },
  });
  project.write("late.ts", EXTENSION);
  for (const more of [[], ["-c"]]) await project.run([...more, "-e", "./late.ts", "-p", "Go"]);
  expect(project.server.requests).toHaveLength(3);
  return project.server.requests.map(({ body }) => body);
}

test("a late tool with lines for the system prompt leaves the head of the request as it was, also after a resume", async () => {
  const [first, ...later] = await bodiesWith({
    supportsMidConvoSystemMessages: true,
    supportsMidConvoToolChanges: true,
  });
  for (const { system, tools, messages } of later) {
    expect(system).toEqual(first.system);
    expect(tools.map(({ name }) => name)).toEqual(["read", "bash"]);
    expect(JSON.stringify(messages)).toContain("Comes late.\\nUse it sparingly.");
  }
});

test("where the head must change anyway, its lines go into the system prompt", async () => {
  const [, { system }] = await bodiesWith({});
  expect(system[0].text).toMatch(/late: A latecomer.*Use it sparingly/s);
});
