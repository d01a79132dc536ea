import {
  appendFileSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listSessions } from "../../actors/archive/list.ts";
import { type Home, makeHome } from "./home.ts";
import { chain, header, jsonl, reply, user } from "./pi-files.ts";

const SAVED_KEY = "sk-saved-0123456789";

function snapshot(folder: string) {
  return (readdirSync(folder, { recursive: true }) as string[]).sort().map((name) => {
    const stats = lstatSync(join(folder, name));
    return [name, stats.isFile() && [stats.mtimeMs, readFileSync(join(folder, name), "utf8")]];
  });
}

function installPi(home: Home) {
  const put = (path: string, content: string | object) => home.write(`../.pi/agent/${path}`, content);
  put("models.json", home.read("../.reprise/models.json"));
  put(
    "settings.json",
    `\ufeff{\r\n// mine\r\n"defaultProvider": "mock", "defaultModel": "mock-2", "steeringMode": 5,
    "prompts": ["../../shared/prompts"], "sessionDir": "~/pi-logs",}`,
  );
  put("auth.json", {
    openai: { type: "api_key", key: SAVED_KEY },
    anthropic: { type: "oauth", access: "a", refresh: "r", expires: 1 },
  });
  put("AGENTS.md", "Be brief.");
  put("bin/rg", "binary");
  put("skills/own/SKILL.md", "---\nname: own\ndescription: mine\n---\nBody");
  home.write("../shared/linked/SKILL.md", "---\nname: linked\ndescription: shared\n---\nBody");
  home.write("../shared/prompts/greet.md", "Hello");
  symlinkSync("../../../shared/linked", join(home.root, ".pi/agent/skills/linked"));
  home.write("../pi-logs/b.jsonl", jsonl([header(home.root, { id: "custom" }), ...chain(user("kept elsewhere"))]));
  put("sessions/--work--/broken.jsonl", "garbage\n");
  return put("sessions/--work--/a.jsonl", jsonl([header(home.cwd), ...chain(user(`use ${SAVED_KEY}`), reply("ok"))]));
}

test("an import brings everything over, names what it skips, and changes nothing the second time", async () => {
  const home = await makeHome();
  installPi(home);
  rmSync(home.agentDir, { recursive: true });
  const pi = snapshot(join(home.root, ".pi"));
  const { code, stdout } = await home.run(["import"]);
  expect(code).toBe(0);
  for (const skipped of ["auth.json: anthropic", "settings.json: steeringMode", "settings.json: sessionDir", "bin"])
    expect(stdout).toContain(`Skipped ${skipped}:`);
  expect(stdout).toMatch(/broken.jsonl: it is not a Pi session.*sessions: 2 imported, 1 skipped/s);
  expect(JSON.parse(home.read("../.reprise/auth.json"))).toEqual({ openai: { type: "api_key", key: SAVED_KEY } });
  expect(statSync(join(home.agentDir, "auth.json")).mode & 0o777).toBe(0o600);
  expect(home.logs().map(home.read).join()).not.toContain(SAVED_KEY);

  const ours = snapshot(home.agentDir);
  expect((await home.run(["import", "~/.pi"])).stdout).toContain("sessions: 0 imported, 2 there already");
  expect(snapshot(home.agentDir)).toEqual(ours);

  const { resources, session, settings } = await home.agent({ continue: true });
  expect([...resources.skills, ...resources.templates].map(({ name }) => name)).toEqual(
    expect.arrayContaining(["own", "linked", "greet"]),
  );
  expect([settings.current.defaultModel, session.lastReplyText]).toEqual(["mock-2", "ok"]);
  expect(snapshot(join(home.root, ".pi"))).toEqual(pi);
});

test("what reprise has stays, and a session that Pi added to is updated unless it went on here too", async () => {
  const home = await makeHome();
  const source = installPi(home);
  home.write("../.reprise/AGENTS.md", "Mine.");
  const grow = (id: string, parentId: string) => appendFileSync(source, jsonl([{ ...user(id), id, parentId }]));
  const count = async () => (await listSessions(home.store, home.cwd)).map(({ messageCount }) => messageCount);
  expect((await home.run(["import"])).stdout).toMatch(
    /settings.json: defaultModel: reprise has.*AGENTS.md: reprise has/s,
  );
  expect(home.read("../.reprise/AGENTS.md")).toBe("Mine.");
  expect(JSON.parse(home.read("../.reprise/settings.json"))).toMatchObject({
    defaultModel: "mock-1",
    prompts: [join(home.root, "shared/prompts")],
  });

  grow("e3", "e2");
  expect((await home.run(["import"])).stdout).toContain("1 updated");
  expect(await count()).toEqual([3]);
  await home.converse(["here"], { continue: true });
  grow("e4", "e3");
  // File times are coarse, so two writes in a row often get the same.
  const { mtime } = statSync((await listSessions(home.store, home.cwd))[0]!.path);
  utimesSync(source, mtime, mtime);
  expect((await home.run(["import"])).stdout).toContain("gone on both in Pi and here");
  expect(await count()).toEqual([5]);
});

test("a broken file fails alone, and a folder that is not Pi's is refused", async () => {
  const home = await makeHome();
  installPi(home);
  home.write("../.pi/agent/keybindings.json", '{\n"a" 1}');
  const broken = await home.run(["import"]);
  expect(broken).toMatchObject({ code: 1, stderr: expect.stringMatching(/keybindings.json, line 2/) });
  expect(home.logs()).toHaveLength(2);
  expect((await home.run(["import", "."])).stderr).toContain("is not a Pi agent directory");
  expect((await home.run(["import", home.agentDir])).stderr).toContain("overlaps");
});
