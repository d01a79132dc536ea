import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { bash } from "../support/helpers.ts";
import { type Home, makeHome } from "./home.ts";
import { chain, header, jsonl, reply, user } from "./pi-files.ts";

const write = (path: string, content: string) => ({ name: "write", args: { path, content } });
const stats = async (home: Home, ...args: string[]) =>
  JSON.parse((await home.run(["stats", "--json", ...args])).stdout);

test("undo restores files, leaves a changed one alone, lists commands, and can be reversed", async () => {
  const calls = [
    { name: "edit", args: { path: "old.txt", edits: [{ oldText: "original", newText: "agent" }] } },
    write("new.txt", "agent"),
    write("mine.txt", "agent"),
    bash("touch made"),
  ];
  const home = await makeHome([{ calls }, { text: "Done." }]);
  home.write("old.txt", "original");
  await home.converse(["change things"]);
  home.write("mine.txt", "edited by hand");

  const undone = await home.run(["undo"]);
  expect(undone.code).toBe(1);
  expect(undone.stdout).toMatch(
    /change things.*mine.txt: it has been changed since.*Restored:\s+old.txt\s+Removed:\s+new.txt\s+made.*touch made/s,
  );
  expect([home.read("old.txt"), home.exists("new.txt"), home.read("mine.txt")]).toEqual([
    "original",
    false,
    "edited by hand",
  ]);
  expect(await home.run(["undo"])).toMatchObject({ code: 1, stderr: "reprise: There is nothing to undo.\n" });

  await home.run(["undo", "--redo"]);
  expect([home.read("old.txt"), home.read("new.txt"), home.read("mine.txt")]).toEqual([
    "agent",
    "agent",
    "edited by hand",
  ]);
  expect(await home.run(["replay"])).toMatchObject({ code: 0 });
  expect((await home.run(["undo", "./missing.jsonl"])).stderr).toContain("does not exist");
  expect(home.server.requests).toHaveLength(2);
});

test("stats equal a session's totals, and a fork's copies count once, also when the original is gone", async () => {
  const home = await makeHome(({ index }) => (index ? { text: "Done." } : { calls: [bash("true"), bash("false")] }));
  const agent = await home.agent();
  await agent.session.prompt("run");
  const { usage, path } = agent.session;
  await agent.clone();
  await agent.close();
  const { total, model, project, tool } = await stats(home);
  expect(total).toMatchObject({ requests: 2, output: usage.output, toolCalls: 2, toolErrors: 1 });
  expect(total.cost).toBeCloseTo(usage.cost.total, 7);
  expect([model, project, tool]).toMatchObject([[{ name: "mock/mock-1" }], [{ name: home.cwd }], [{ name: "bash" }]]);

  await home.converse(["more"], { fork: path });
  rmSync(path!);
  expect((await stats(home)).total).toMatchObject({ requests: 3, toolCalls: 2 });
  expect((await home.run(["stats", "--by", "tool"])).stdout).toMatch(/^TOOL +COST.*\nbash .* 2 +1 /);
});

test("a Pi session counts once, on its own day, however often it was opened", async () => {
  const home = await makeHome();
  const fork = home.write(
    "pi.jsonl",
    jsonl([header(home.cwd), ...chain(user("a"), reply("b"), user("c"), reply("d"))]),
  );
  await home.converse([], { fork });
  await home.converse([], { fork });
  expect((await stats(home)).day).toMatchObject([{ name: "2025-11-20", cost: 2, requests: 2, cacheHitRate: 0.75 }]);
  expect((await stats(home, "--days", "7")).total.cost).toBe(0);
});
