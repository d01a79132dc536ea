import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { bash, call, calling } from "../support/helpers.ts";
import { desk } from "./harness.ts";

test("a second session in a repository is offered a worktree, and works there", async () => {
  const { open, launch, cwd } = await desk([
    calling(bash("git branch --show-current"), call("write", { path: "a.json", content: "[1 2]" })),
    { text: "Made." },
  ]);
  const sh = (command: string) => execSync(command, { cwd, encoding: "utf8" });
  sh("git init -q; git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m start");
  await open();
  const second = launch();
  await second.shows("This folder is in use", "Work in a new worktree");
  second.press("Down");
  second.press("Enter");
  await second.shows("reprise worktrees merge task");
  second.submit("Go");
  await second.shows("Made.", "│ reprise/task", "a.json:1:4: Invalid JSON");
  expect(sh("git status --short")).toBe("");
});
