import { statSync } from "node:fs";
import { Marked } from "marked";
import { expect, test } from "vitest";
import { FileExistsError } from "../../actors/archive/index.ts";
import { exportSession } from "../../actors/sdk/agent/export.ts";
import { jsonLines, KEY } from "../support/helpers.ts";
import { makeHome } from "./home.ts";

const MARKUP = [
  "<script>alert(1)</script>",
  "a <pre> b <img src=x onerror=alert(1)// </pre>",
  "[click](javascript:alert(1)) ![pixel](https://example.com/pixel.png)",
  '```"><iframe>\n</pre></details>\n````\n<style>',
  "_a*".repeat(16_000),
  "## User\n\n```open fence",
];

test.each(["html", "markdown"] as const)("in %s, text stays text and no credential appears", async (format) => {
  const home = await makeHome(({ index }) => {
    const text = `${MARKUP[index >> 1]}\n\n${KEY}`;
    return index % 2
      ? { text }
      : { thinking: text, calls: [{ name: "write", args: { path: "<b>.txt", content: text } }] };
  });
  const agent = await home.agent({ name: `</title><script> ${KEY}` });
  for (const text of MARKUP) await agent.session.prompt(text);
  const written = home.read(await exportSession(agent, { format }));
  const page = format === "html" ? written : (new Marked().parse(written) as string);
  expect(written).not.toContain(KEY);
  expect(page).not.toMatch(/<script|<iframe|<img|href="javascript/i);
  expect(page.match(/<style/g)?.length).toBe(format === "html" ? 1 : undefined);
  expect(page.match(format === "html" ? /class="prompt"/g : /<h2>User · /g)).toHaveLength(MARKUP.length);
  expect(page).toMatch(/(&lt;|&#60;)script(&gt;|&#62;)alert\(1\)/);
});

test("a page shows the current branch with its diffs, and a Pi session holds every branch", async () => {
  const edit = { name: "edit", args: { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] } };
  const home = await makeHome([{ calls: [edit] }, { text: "**Edited**" }, { text: "abandoned reply" }, { text: "ok" }]);
  home.write("a.txt", "old\n");
  const agent = await home.agent();
  await agent.session.prompt("change it");
  await agent.session.prompt("abandoned prompt");
  await agent.session.undo();

  const page = home.read(await exportSession(agent));
  expect(page).toMatch(/<del>-1 old<\/del>\n<ins>\+1 new<\/ins>.*<strong>Edited<\/strong>/s);
  expect(page).not.toContain("abandoned");
  expect(page).toContain("2 messages on other branches, not shown");

  const fork = await exportSession(agent, { path: "out/pi.jsonl" });
  const [header, ...entries] = jsonLines(home.read(fork));
  expect(header).toMatchObject({ type: "session", version: 3, cwd: home.cwd });
  expect(entries.at(-1).parentId).toBe(agent.session.state.branch.leafId);
  expect(entries.flatMap(({ message }) => message?.role ?? [])).not.toContain("system");
  expect(home.read(fork)).toContain("abandoned reply");
  expect((await home.agent({ fork })).session.messages).toEqual(agent.session.messages);
});

test("an export replaces a file only when told to, and a log never", async () => {
  const home = await makeHome();
  const log = await home.converse(["hello"]);
  const before = home.read(log);
  home.write("notes.md", "mine");
  expect(await home.run(["export", "notes.md"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  expect(home.read("notes.md")).toBe("mine");
  await home.run(["export", log, "notes.md", "--force"]);
  expect(home.read("notes.md")).toMatch(/^# hello/);
  expect((await home.run(["export", "-"])).stdout).toBe(home.read("notes.md"));

  const agent = await home.agent({ session: log });
  const [first, second] = [await exportSession(agent), await exportSession(agent)];
  expect(second).toBe(first.replace(".html", "-2.html"));
  expect(statSync(first).mode & 0o777).toBe(0o600);
  await expect(exportSession(agent, { path: first })).rejects.toThrow(FileExistsError);
  await expect(exportSession(agent, { path: log, overwrite: true })).rejects.toThrow("never replaces");
  expect(home.read(log)).toBe(before);
});

test("a page keeps what only looks like markup, strikes what is struck, and marks a reply that was cut", async () => {
  const kept = [
    "HEAD~1 with HEAD~3",
    "[tests]: failed",
    "[tests]: passed",
    "__init__ 2*3*4",
    "C:\\me\\.config",
    "a[i](x)",
  ];
  const text = `${kept.join("\n\n")}\n\n~~gone~~\n\n| a |\n|---|\n| \`x || y\` |`;
  const home = await makeHome(() => ({ text, length: true }));
  const agent = await home.agent();
  await agent.session.prompt("go");
  const page = home.read(await exportSession(agent));
  for (const part of [...kept, "<del>gone</del>", "<code>x || y</code>", "was cut off"]) expect(page).toContain(part);
});
