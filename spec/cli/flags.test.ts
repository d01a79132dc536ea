import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { agentOptionsOf } from "../../cli/agent-options.ts";
import { Arguments } from "../../cli/arguments.ts";
import { FLAGS } from "../../cli/flags.ts";
import manifest from "../../package.json" with { type: "json" };
import { jsonLines } from "../support/helpers.ts";
import { makeProject, sdk } from "../support/project.ts";

const optionsOf = (line: string) => agentOptionsOf(new Arguments(line.split(" ")));

describe("the grammar", () => {
  test.each([
    [
      "-nt -nbt -xt a,b -t c, -n x",
      { noTools: true, noBuiltinTools: true, excludeTools: ["a", "b"], tools: ["c"], name: "x" },
    ],
    [
      "-ne -ns -np -nc --no-themes",
      {
        resources: {
          noExtensions: true,
          noSkills: true,
          noPromptTemplates: true,
          noContextFiles: true,
          noThemes: true,
        },
      },
    ],
    [
      "-e a -e b --skill c --prompt-template d --theme e",
      { resources: { extensions: ["a", "b"], skills: ["c"], promptTemplates: ["d"], themes: ["e"] } },
    ],
    ["-a --ask --no-mcp --offline", { approve: true, ask: true, noMcp: true, resources: { offline: true } }],
    ["-na --verbose --models a,b", { approve: false, settings: { quietStartup: false }, models: ["a", "b"] }],
    ["--model=a --model=b=c --tools -write", { model: "b=c", tools: ["-write"] }],
    ["--max-turns 3 --max-cost $2.50 --max-time 15m", { settings: { maxTurns: 3, maxCost: 2.5, maxTime: 900 } }],
  ])("reads %s", (line, options) => {
    expect(optionsOf(line)).toMatchObject(options);
  });

  test.each([
    ["-z", "no option -z"],
    ["--model", "--model needs a value"],
    ["--model=", "--model is empty"],
    ["--print=yes", "takes no value"],
    ["--thinking hard", '"hard"'],
    ["--max-turns 0", "--max-turns"],
    ["--max-cost lots", "--max-cost"],
    ["--max-time 3d", "--max-time"],
    ["--session-id ../x", "--session-id"],
    ["--fork a -c", "do not go together"],
    ["-a -na", "do not go together"],
    ["--api-key k", "needs --model"],
    ["--at 3", "needs --fork"],
  ])("refuses %s", (line, words) => {
    expect(() => optionsOf(line)).toThrow(
      expect.objectContaining({ exitCode: 2, message: expect.stringContaining(words) }),
    );
  });
});

test.each([
  [["-p"], 2, /no prompt/],
  [["-c", "-p"], 2, /no prompt/],
  [["--modle", "x", "-p", "Go"], 2, /--modle/],
  [["--mode", "xml", "Go"], 2, /xml/],
  [["-r", "-p", "Go"], 2, /terminal/],
  [["--tools", "raed", "-p", "Go"], 2, /raed/],
  [["replay", "--nope"], 2, /--nope/],
  [["--model", "nonesuch", "-p", "Go"], 1, /nonesuch/],
  [["--session", "nonesuch", "-p", "Go"], 1, /nonesuch/],
  [["--fork", "./nonesuch.jsonl", "-p", "Go"], 1, /nonesuch/],
  [["--session-dir", "/dev/null/logs", "-p", "Go"], 1, /\/dev\/null\/logs/],
  [["replay"], 1, /no session/],
])("%j exits %i, says why without a stack, and leaves no trace", async (args, exitCode, words) => {
  const project = await makeProject();
  const { code, stdout, stderr } = await project.run(args);
  expect({ code, stdout, stderr }).toEqual({ code: exitCode, stdout: "", stderr: expect.stringMatching(words) });
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([project.server.requests, project.logs()]).toEqual([[], []]);
});

test("broken settings stop the run, with file, line and field", async () => {
  const project = await makeProject();
  project.write("../.reprise/settings.json", '{\n"retry": {\n"maxRetries": "many"}}');
  const { code, stderr } = await project.run(["-p", "Go"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/settings\.json\D+3\b.*maxRetries/)]);
});

test("without credentials it says how to add some, and offers the demo", async () => {
  const project = await makeProject();
  fs.rmSync(project.agentDir, { recursive: true });
  expect(await project.run(["-p", "Go"])).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/API_KEY.*reprise demo/s),
  });
});

test("--version, --help and --list-models answer without a session", async () => {
  const project = await makeProject();
  expect((await project.run(["-v"])).stdout).toBe(`${manifest.version}\n`);
  const help = (await project.run(["-h"])).stdout;
  expect([...FLAGS.keys()].filter((name) => !help.includes(`--${name}`))).toEqual([]);
  const models = (await project.run(["--list-models", "thinker"])).stdout;
  expect([models.includes("thinker"), models.includes("blind"), project.logs()]).toEqual([true, false, []]);
});

test("the flags for model, tools and prompt shape the request", async () => {
  const project = await makeProject();
  project.write("AGENTS.md", "House rules.");
  project.write("more.md", "From a file.");
  const model = ["--provider", "other", "--model", "think", "--thinking", "high", "--api-key", "made-up-key-0123"];
  const prompt = ["--system-prompt", "Be a parrot.", "--append-system-prompt", "more.md"];
  await project.run([...model, ...prompt, "--tools", "read,grep,ls", "-xt", "ls", "--no-session", "-p", "Go"]);
  await project.run(["-nt", "-nc", "--no-session", "-p", "Go"]);
  const [shaped, bare] = project.server.requests;
  expect(shaped).toMatchObject({
    headers: { "x-api-key": "made-up-key-0123" },
    body: { model: "thinker", thinking: { type: "enabled" }, tools: [{ name: "read" }, { name: "grep" }] },
  });
  expect(shaped!.messages[0]!.text).toMatch(/^Be a parrot\..*From a file\..*House rules\./s);
  expect([bare!.body.tools, bare!.raw.includes("House rules"), project.logs()]).toEqual([undefined, false, []]);
});

test("the flags for sessions choose which one goes on", async () => {
  const project = await makeProject();
  const say = async (...args: string[]) => {
    expect(await project.run(["-p", ...args])).toMatchObject({ code: 0 });
    return project
      .texts()
      .filter((text) => text !== "Done.")
      .join("");
  };
  expect(await say("--session-id", "mine-1", "--name", "Mine", "a")).toBe("a");
  const [mine, lastOfA] = [project.log(), jsonLines(project.read(project.log())).at(-1).seq];
  expect(await say("b")).toBe("b");
  expect(await say("-c", "c")).toBe("bc");
  expect(await say("--session", "mine", "d")).toBe("ad");
  expect(await say("--session-id", "mine-1", "e")).toBe("ade");
  expect(await say("--session", mine, "--no-session", "f")).toBe("adef");
  expect(await say("--fork", "mine", "g")).toBe("adeg");
  expect(await say("--fork", "mine", "--at", String(lastOfA), "h")).toBe("ah");
  expect(project.logs()).toHaveLength(4);
  expect(sdk.readLog(mine, (log) => sdk.foldLog(log.header, log.records()).state.name)).toBe("Mine");
  const asked = project.server.requests.length;
  expect(await project.run(["-c", "-p"])).toEqual({
    code: 0,
    stdout: "Done.\n",
    stderr: expect.stringContaining("nothing unfinished"),
  });
  expect(project.server.requests).toHaveLength(asked);
});

test("--agent-dir wins over REPRISE_AGENT_DIR, and --session-dir says where the log goes", async () => {
  const project = await makeProject();
  const elsewhere = join(project.root, "elsewhere");
  fs.renameSync(project.agentDir, elsewhere);
  await project.run(["-p", "Go"], { env: { REPRISE_AGENT_DIR: elsewhere } });
  await project.run(["--agent-dir", elsewhere, "--session-dir", "logs", "-p", "Go"], {
    env: { REPRISE_AGENT_DIR: project.cwd },
  });
  expect(project.logs().map(dirname)).toEqual([
    expect.stringContaining(join(elsewhere, "sessions")),
    join(project.cwd, "logs"),
  ]);
});
