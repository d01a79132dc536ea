import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash, call, calling } from "../support/helpers.ts";
import { DONE, makeProject, type Project, sdk, tool } from "../support/project.ts";

const customTools = [tool("look", () => "Result")];
const SAID = ["Prompt one", "Reply one", "Result", "Reply two", "Prompt two", "Reply three"];

/** A closed session whose messages are `SAID`. */
async function withHistory() {
  const script = [{ text: "Reply one", calls: [call("look")] }, { text: "Reply two" }, { text: "Reply three" }];
  const project = await makeProject(script, { damages: true });
  const { agent, session } = await project.open({ customTools });
  await session.prompt("Prompt one");
  await session.prompt("Prompt two");
  await agent.close();
  project.server.script = () => DONE;
  return { project, path: project.log(), lines: project.read(project.log()).trimEnd().split("\n") };
}

async function goOn(project: Project, path: string, prompt = "Next") {
  const { agent, session, notices } = await project.open({ session: path, customTools });
  expect(await session.prompt(prompt)).toMatchObject({ outcome: "completed" });
  await agent.close();
  return notices().join("\n");
}

describe("the end of a log", () => {
  test.each([
    ["is cut in half", (text: string) => text.slice(0, -60), /line \d+ was only partly written/],
    ["is zeros, as after a power cut", (text: string) => text + "\0".repeat(4096), /partly written/],
    ["lacks its newline", (text: string) => text.slice(0, -1), /^$/],
  ])("that %s costs no message, and the next record gets its own line", async (_what, harm, warning) => {
    const { project, path } = await withHistory();
    project.write(path, harm(project.read(path)));
    expect(await goOn(project, path)).toMatch(warning);
    expect(await goOn(project, path, "Last")).toBe("");
    expect(project.texts()).toEqual([...SAID, "Next", "Done.", "Last"]);
    expect(await project.run(["replay"])).toMatchObject({ code: 0 });
  });

  test("may lie in any line", async () => {
    const { project, path, lines } = await withHistory();
    for (let count = 1; count < lines.length; count++) {
      project.write(path, `${lines.slice(0, count).join("\n")}\n${lines[count]!.slice(0, 30)}`);
      await goOn(project, path);
      const kept = SAID.filter((text) => lines.slice(0, count).some((line) => line.includes(`"${text}"`)));
      expect(
        project.texts().filter((text) => SAID.includes(text)),
        `${count} lines`,
      ).toEqual(expect.arrayContaining(kept));
    }
  });
});

describe("a damaged line in the middle", () => {
  test("is reported by its number, and costs no message but its own", async () => {
    const { project, path, lines } = await withHistory();
    const losses: string[] = [];
    for (let at = 1; at < lines.length; at++) {
      project.write(path, `${lines.with(at, "garbage").join("\n")}\n`);
      expect(await goOn(project, path)).toContain(`line ${at + 1} `);
      const line = lines[at]!;
      // A result cannot be sent without its call.
      const isLost = (text: string) => line.includes(`"${text}"`) || (text === "Result" && line.includes("Reply one"));
      const sent = project.texts().filter((text) => SAID.includes(text));
      if (sent.join() !== SAID.filter((text) => !isLost(text)).join())
        losses.push(`without ${JSON.parse(line).event.type} in line ${at + 1}: ${sent}`);
    }
    expect(losses).toEqual([]);
  });

  test("and its neighbours, up to a whole run, leave the other messages in their order", async () => {
    const { project, path, lines } = await withHistory();
    const [first, second] = ["Prompt one", "Prompt two"].map((text) => lines.findIndex((line) => line.includes(text)));
    project.write(path, `${lines.toSpliced(first! + 1, second! - first! - 1, "\0".repeat(4096)).join("\n")}\n`);
    await goOn(project, path);
    expect(project.texts()).toEqual(["Prompt one", "Prompt two", "Reply three", "Next"]);
  });

  test("whose number grew does not take the later records along", async () => {
    const { project, path, lines } = await withHistory();
    const at = lines.findIndex((line) => line.includes('"model.started"'));
    project.write(path, `${lines.with(at, lines[at]!.replace('"seq":', '"seq":9')).join("\n")}\n`);
    await goOn(project, path);
    expect(project.texts()).toEqual([...SAID, "Next"]);
  });

  test.each([
    ["null", "null"],
    ["a record of the wrong shape", '{"seq":9,"at":1,"event":{"type":"model.replied"},"moves":[]}'],
    ["deep nesting", "[".repeat(100_000)],
  ])("that holds %s is left in the file, and named by print mode and replay", async (_what, line) => {
    const { project, path, lines } = await withHistory();
    const damaged = `${lines.toSpliced(9, 0, line).join("\n")}\n`;
    project.write(path, damaged);
    const naming = expect.stringContaining("line 10 ");
    expect(await project.run(["-c", "-p", "Next"])).toMatchObject({ code: 0, stderr: naming });
    expect(project.texts()).toEqual([...SAID, "Next"]);
    expect(project.read(path).startsWith(damaged)).toBe(true);
    expect(await project.run(["replay"])).toMatchObject({ code: 1, stderr: naming });
  });
});

test("a log that an editor saved with CRLF and a byte order mark goes on", async () => {
  const { project, path, lines } = await withHistory();
  project.write(path, `\ufeff${lines.join("\r\n")}\r\n\r\n`);
  expect(await goOn(project, path)).toBe("");
  expect(project.texts()).toEqual([...SAID, "Next"]);
});

test("--continue names the latest log if its header is damaged", async () => {
  const { project, path, lines } = await withHistory();
  const damaged = `${lines.with(0, lines[0]!.slice(0, 40)).join("\n")}\n`;
  project.write(path, damaged);
  const { stderr } = await project.run(["-c", "-p", "Next"]);
  expect(stderr).toContain(path);
  expect(stderr).toContain("line 1");
  expect(project.read(path).startsWith(damaged)).toBe(true);
});

test.each([
  ["is deleted", (path: string) => fs.rmSync(path)],
  ["loses its folder", (path: string) => fs.rmSync(dirname(path), { recursive: true })],
])("a log that %s in mid-run is written anew, whole", async (_what, harm) => {
  const project = await makeProject([calling(call("harm"), bash("true")), DONE]);
  const { session } = await project.open({ customTools: [tool("harm", () => harm(project.log()))] });
  expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
  expect(sdk.readLog(project.log(), (log) => [...log.records()].length)).toBe(session.state.seq);
  await expect(project.open({ continue: true })).rejects.toThrow("in use");
});

test.each([
  ["emptied", (path: string) => fs.truncateSync(path)],
  ["replaced by a copy", (path: string) => execFileSync("sh", ["-c", 'cp "$0" "$0~" && mv "$0~" "$0"', path])],
])("a log that is %s in mid-run fails the run visibly", async (_what, harm) => {
  const project = await makeProject([calling(call("harm")), DONE], { damages: true });
  const { session } = await project.open({ customTools: [tool("harm", () => harm(project.log()))] });
  await expect(session.prompt("Go")).rejects.toThrow("could not be saved");
});

test.each([
  ["notes", "My notes\n"],
  ["other JSON lines", '{"a":1}\n{"a":2}\n'],
  ["a newer format", '{"format":"reprise","version":99,"id":"x","at":1,"cwd":"/"}\n'],
])("a file of %s is refused as a session, and left as it is", async (_what, content) => {
  const project = await makeProject(undefined, { damages: true });
  const path = project.write("file.jsonl", content);
  for (const choice of ["session", "fork"]) await expect(project.open({ [choice]: path })).rejects.toThrow(path);
  expect([project.read(path), fs.readdirSync(project.cwd)]).toEqual([content, ["file.jsonl"]]);
});

test("an empty file becomes a private session", async () => {
  const project = await makeProject();
  const path = project.write(join(project.root, "empty.jsonl"), "");
  fs.chmodSync(path, 0o644);
  await goOn(project, path);
  expect(fs.statSync(path).mode & 0o777).toBe(0o600);
});
