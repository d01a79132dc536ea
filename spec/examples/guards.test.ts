import { chmodSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { call, project } from "../extension-ui/project.ts";
import { pathOfProgram } from "../support/needs.ts";

const bash = (command: string) => call("bash", { command });
const write = (path: string) => call("write", { path, content: "changed" });
const DONE = { text: "ok" };

describe("protected-paths", () => {
  test("blocks each way of naming a protected file, and nothing else", async () => {
    const blocked = [
      write(".env"),
      write("link"),
      write("src/../.git/config"),
      write("dist/app.js"),
      write("yarn.lock"),
      call("edit", { path: "@.env", edits: [{ oldText: "secret", newText: "changed" }] }),
      bash("echo changed > .env"),
      bash("f=.env; echo changed > $f"),
    ];
    const { run, read, pathOf, results } = await project(
      [...blocked, write(".environment.md"), bash("cat .env"), DONE],
      {
        ".env": "secret",
      },
    );
    symlinkSync(".env", pathOf("link"));
    await run("-e", "protected-paths", "--protect", "dist, *.{lock,sum}", "-p", "go");
    expect(results().map((text) => text.includes("Protected paths"))).toEqual([
      ...blocked.map(() => true),
      false,
      false,
    ]);
    expect([read(".env"), read("dist/app.js"), read(".environment.md")]).toEqual(["secret", undefined, "changed"]);
  });
});

const hasBubblewrap = pathOfProgram("bubblewrap") !== "";

describe("sandbox", () => {
  test.runIf(hasBubblewrap)("a command changes the project and nothing else, and sees no secret", async () => {
    const { run, read, env, results } = await project(
      [
        bash('echo "it\'s" > made.txt; echo out > ~/shared/out.txt; echo x > ~/escaped; echo x > .git/config; exit 3'),
        bash("cat ~/shared/../.ssh/id ~/.reprise/models.json; echo token=$MY_TOKEN plain=$PLAIN"),
        DONE,
      ],
      { ".git/config": "clean", "~/.ssh/id": "private-key", "~/shared/keep": "" },
    );
    Object.assign(env, { MY_TOKEN: "hush", PLAIN: "seen" });
    await run("-e", "sandbox", "--sandbox-write", "~/shared", "-p", "go");
    const files = ["made.txt", "~/shared/out.txt", "~/escaped", ".git/config"];
    expect(files.map(read)).toEqual(["it's\n", "out\n", undefined, "clean"]);
    expect(results()[0]).toMatch(/Read-only.*code 3/s);
    expect(results()[1]).toContain("token= plain=seen");
    expect(results()[1]).not.toMatch(/private-key|baseUrl/);
  });

  test.runIf(hasBubblewrap)("it holds when the session is opened again without it", async () => {
    const { run, read, results } = await project([DONE, bash("echo x > .git/config"), DONE], {
      ".git/config": "clean",
    });
    await run("-e", "sandbox", "-p", "hello");
    await run("-c", "-p", "go");
    expect([results()[0], read(".git/config")]).toEqual([expect.stringContaining("Read-only"), "clean"]);
  });

  test.runIf(hasBubblewrap)("it holds for a session that another extension starts", async () => {
    const { run, read, results } = await project([bash("echo x > .git/config"), DONE], {
      ".git/config": "clean",
      "owner.ts": `import { createAgentSession } from "@earendil-works/pi-coding-agent";
        export default (pi) => pi.registerCommand("child", { async handler(_, { model }) {
          const { session } = await createAgentSession({ model });
          await session.prompt("go");
          session.dispose();
        } });`,
    });
    await run("-e", "sandbox", "-e", "owner.ts", "-p", "/child");
    expect([results()[0], read(".git/config")]).toEqual([expect.stringContaining("Read-only"), "clean"]);
  });

  test.runIf(hasBubblewrap)("secrets stay hidden inside a folder that is open", async () => {
    const { run, results } = await project([bash("cat ~/.config/gh/hosts.yml ~/.config/other"), DONE], {
      "~/.config/gh/hosts.yml": "private-token",
      "~/.config/other": "public",
    });
    await run("-e", "sandbox", "--sandbox-write", "~/.config", "-p", "go");
    expect(results()[0]).toMatch(/No such file.*public/s);
  });

  test.runIf(hasBubblewrap).each([
    [[], "refused"],
    [["--sandbox-network"], "reached"],
  ])("with %j, the test's own server is %s", async (flags, outcome) => {
    const { run, server, results } = await project();
    const port = new URL(server.url).port;
    server.script = [bash(`(: </dev/tcp/127.0.0.1/${port}) 2>/dev/null && echo reached || echo refused`), DONE];
    await run("-e", "sandbox", ...flags, "-p", "go");
    expect(results()[0].trim()).toBe(outcome);
  });

  test("the file tools keep to the same walls", async () => {
    const blocked = [
      ...["~/escaped", "out/escaped", ".git/hooks/pre-commit", ".reprise/extensions/x.ts"].map(write),
      call("read", { path: "~/.ssh/id" }),
      call("grep", { pattern: "private", path: "~" }),
    ];
    const allowed = [write("made.txt"), call("read", { path: "~/notes" }), call("grep", { pattern: "changed" })];
    const { run, read, pathOf, results } = await project([...blocked, ...allowed, DONE], {
      "~/.ssh/id": "private-key",
      "~/notes": "hello",
    });
    symlinkSync(pathOf("~/"), pathOf("out"));
    await run("-e", "sandbox", "--tools", "+grep", "-p", "go");
    const isBlocked = results().map((text) => text.includes("The sandbox does not let"));
    expect(isBlocked).toEqual([...blocked.map(() => true), ...allowed.map(() => false)]);
    expect([read("~/escaped"), read("made.txt")]).toEqual([undefined, "changed"]);
  });

  test.each([
    ["is missing", "~/empty", "is not installed"],
    ["does not work", "~/bin", "no namespaces here"],
    ["is the project's own", "bin", "is not installed"],
  ])("no command runs where bubblewrap %s", async (_, folder, cause) => {
    const broken = "#!/bin/sh\necho no namespaces here >&2; exit 1";
    const { run, read, env, pathOf, results } = await project([bash("echo > ran"), DONE], {
      "~/bin/bwrap": broken,
      "bin/bwrap": broken,
    });
    for (const file of ["~/bin/bwrap", "bin/bwrap"]) chmodSync(pathOf(file), 0o755);
    env.PATH = pathOf(folder);
    await run("-e", "sandbox", "-p", "go");
    expect(results()[0]).toContain(cause);
    expect(read("ran")).toBeUndefined();
  });
});
