import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { makeHome } from "../sessions/home.ts";

test("a session goes on after its installation has been replaced", async () => {
  const dist = () => join(home.root, "install/dist");
  const home = await makeHome(({ index }) => {
    if (index > 0) return { text: "Done." };
    rmSync(dist(), { recursive: true });
    return { calls: [{ name: "write", args: { path: "made", content: "after the upgrade" } }] };
  });
  cpSync("dist", dist(), { recursive: true, filter: (path) => !path.endsWith("types") });
  symlinkSync(resolve("node_modules"), join(dist(), "../node_modules"));
  const env = { PATH: process.env.PATH, HOME: home.root };
  await promisify(execFile)(
    "sh",
    ["-c", '"$@" </dev/null', "sh", process.execPath, join(dist(), "reprise.cjs"), "-p", "go"],
    { cwd: home.cwd, env },
  );
  expect(home.read("made")).toBe("after the upgrade");
});

test("a damaged cache of an extension's code is made again", async () => {
  const home = await makeHome();
  const cache = join(home.root, "cache/reprise/extensions");
  home.write("hello.ts", 'export default (): void => console.error("hello from the source");');
  const run = () => home.run(["-e", "./hello.ts", "-p", "go"], { XDG_CACHE_HOME: join(home.root, "cache") });
  await run();
  const [path] = readdirSync(cache).map((name) => join(cache, name));
  writeFileSync(path!, readFileSync(path!).fill(0, 60, 70));
  expect(await run()).toMatchObject({ code: 0, stderr: "hello from the source\n" });
});
