import { expect, test } from "vitest";
import { REPRISE } from "../support/program.ts";
import { Terminal } from "../support/terminal.ts";
import { homeWith, skill } from "./home.ts";

test("the checklist filters, saves in the scope that is shown, and gives the terminal back", async () => {
  const home = homeWith({ "agent/skills/brew/SKILL.md": skill("brew"), "agent/prompts/fix.md": "Fix" });
  const env = { HOME: home.root, REPRISE_AGENT_DIR: home.agentDir };
  const terminal = new Terminal([...REPRISE, "config"], { cwd: home.cwd, env });
  await terminal.shows("[x] prompts/fix");
  terminal.type("bre ");
  await terminal.shows("> [ ] skills/brew", { not: "prompts/fix" });
  terminal.press("Tab", "Space");
  await terminal.shows(/in this project.*> \[x\] skills\/brew/s);
  terminal.type("\x1b");
  expect([await terminal.exited(), terminal.leftoverModes()]).toEqual([0, []]);
  const { user, project } = home.settings();
  expect([user, project]).toEqual([
    { skills: ["-skills/brew/SKILL.md"] },
    { skills: ["+~/agent/skills/brew/SKILL.md"] },
  ]);
});
