import { appendFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { listSessions, searchSessions } from "../../actors/archive/list.ts";
import { deleteSession, renameSession } from "../../actors/archive/manage.ts";
import { jsonLines } from "../support/helpers.ts";
import { makeHome } from "./home.ts";

test("the list follows logs that grow, come and go, whatever has become of its cache", async () => {
  const home = await makeHome();
  const older = await home.converse(["  first\nprompt "], { name: "Older" });
  const newer = await home.converse(["second"]);
  const listed = async () =>
    (await listSessions(home.store, home.cwd)).map((s) => [s.name, s.firstMessage, s.messageCount, s.isInterrupted]);
  expect(await listed()).toEqual([
    [undefined, "second", 2, false],
    ["Older", "first prompt", 2, false],
  ]);
  const cache = join(dirname(older), "overviews.cache");
  expect(statSync(cache).mode & 0o777).toBe(0o600);

  appendFileSync(older, '{"seq":99,"event":{"type":"message.queued"');
  await listed();
  await home.converse(["more"], { session: older });
  writeFileSync(join(dirname(older), "stray.jsonl"), "not a log\n");
  deleteSession(newer, home.agentDir);
  expect(home.read(cache)).not.toContain("second");
  const expected = [["Older", "first prompt", 4, false]];
  expect(await listed()).toEqual(expected);
  writeFileSync(cache, home.read(cache).replace("Older", "Wrong"));
  expect(await listed()).toEqual(expected);
});

test("a deleted session takes the logs of its subagents along, and of theirs", async () => {
  const home = await makeHome();
  const under = (parent: string) => ({ parent, sessionDir: parent.replace(/\.jsonl$/, ".subagents") });
  const [parent, other] = [await home.converse(["parent"]), await home.converse(["other"])];
  await home.converse(["grandchild"], under(await home.converse(["child"], under(parent))));
  const kept = await home.converse(["kept"], under(other));
  deleteSession(parent, home.agentDir);
  expect(readdirSync(dirname(parent)).filter((name) => name.startsWith(basename(parent, ".jsonl")))).toEqual([]);
  expect(home.read(kept)).toContain("kept");
});

test("a killed session is listed as interrupted, and after a rename can still be finished", async () => {
  const home = await makeHome([{ text: "never", hangAfter: 0 }, { text: "Finished." }]);
  const { child, done } = home.start(["-p", "long job"]);
  child.stdin.end();
  await home.server.request(0);
  const [path] = home.logs();
  for (const change of [() => deleteSession(path!), () => renameSession(path!, "x")])
    expect(change).toThrow(`in use by process ${child.pid}`);
  child.stdout.resume();
  child.kill("SIGKILL");
  await done;
  renameSession(path!, "Renamed");
  expect(await listSessions(home.store)).toMatchObject([
    { name: "Renamed", firstMessage: "long job", isInterrupted: true },
  ]);
  expect((await home.run(["-c", "-p"])).stdout).toBe("Finished.\n");
  expect(await listSessions(home.store)).toMatchObject([{ isInterrupted: false }]);
  expect(await home.run(["replay"])).toMatchObject({ code: 0 });
});

test("a search finds what was said, and not the log's own words or a tool's output", async () => {
  const home = await makeHome([
    { calls: [{ name: "read", args: { path: "a.txt" } }] },
    { text: 'The Größe is in C:\\dir (a.*b), "quoted".' },
  ]);
  home.write("a.txt", "zebra");
  await home.converse(["look"]);
  const sessions = await listSessions(home.store);
  const hits = async (query: string) => (await searchSessions(sessions, query)).length;
  for (const query of ["GRÖßE look", "c:\\dir", "(a.*b)", '"is in"', sessions[0]!.id.slice(0, 6)])
    expect(await hits(query), query).toBe(1);
  for (const query of ["zebra", "assistant", '"in is"', "look missing"]) expect(await hits(query), query).toBe(0);
});

test("reprise sessions lists, searches, renames and deletes", async () => {
  const home = await makeHome();
  const path = await home.converse(["paint it \x1b[31mred", "x".repeat(70_000)]);
  await home.converse(["other folder"], { cwd: home.root });
  const { stdout } = await home.run(["sessions"]);
  const id = /^(\w{8}) +now +4 +paint it red$/m.exec(stdout)![1]!;
  expect(stdout).not.toContain("other folder");
  expect(jsonLines((await home.run(["sessions", "--all", "--json", "FOLDER"])).stdout)).toMatchObject([
    { cwd: home.root },
  ]);
  await home.run(["sessions", "--rename", id, "New name"]);
  expect((await home.run(["sessions"])).stdout).toContain("New name");

  expect(await home.run(["sessions", "--delete", home.write("keep.jsonl", "{}\n")])).toMatchObject({ code: 1 });
  expect([home.exists("keep.jsonl"), home.exists(`${path}.snapshot`)]).toEqual([true, true]);
  await home.run(["sessions", "--delete", id]);
  expect(readdirSync(dirname(path))).toEqual(["overviews.cache"]);
});
