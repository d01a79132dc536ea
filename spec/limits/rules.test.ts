import { symlinkSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { judgeCall } from "../../tools/permissions/judge.ts";
import { bash, call, calling } from "../support/helpers.ts";
import { inOrder, makeProject } from "../support/project.ts";

test("a denied file does not reach the model through a link among the instructions, $PWD or $HOME", async () => {
  const commands = ["cat $PWD/.env", 'cat "$HOME/work/.env"', 'cat "$(pwd)"/.env'];
  const project = await makeProject(
    inOrder(calling(call("read", { path: "sub/a" }), ...commands.map((line) => bash(line)))),
    {
      settings: { permissions: { deny: ["read(.env)", "read(private/**)"] } },
    },
  );
  for (const path of [".env", "private/notes.md"]) project.write(path, "CLASSIFIED");
  project.write("sub/a", "a");
  symlinkSync(".env", `${project.cwd}/AGENTS.md`);
  symlinkSync("../private/notes.md", `${project.cwd}/sub/AGENTS.md`);
  const { stderr } = await project.run(["-p", "Go"]);
  expect(stderr.match(/AGENTS.md was skipped.*which a rule denies/g)).toHaveLength(2);
  expect(project.server.requests[1]!.raw.toString()).not.toContain("CLASSIFIED");
});

test("a misspelt list of rules stops the run", async () => {
  const project = await makeProject(undefined, { settings: { permissions: { denied: ["bash"] } } });
  expect(await project.run(["-p", "Go"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("permissions.denied"),
  });
});

test("on macOS a rule holds in any case and with any composition of accents", async () => {
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "darwin" });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: platform }));
  for (const path of ["SECRETS/a", "cle\u0301/a"]) {
    const rules = [{ deny: ["edit(secrets/**)", "edit(./clé)"] }];
    const judged = await judgeCall({ tool: { name: "write" }, args: { path }, cwd: import.meta.dirname, rules });
    expect(judged.verdict).toBe("deny");
  }
});
