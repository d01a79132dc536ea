import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, calling } from "../support/helpers.ts";
import { converse, desk } from "../tui/harness.ts";

test("/inspect opens a browser on the running session", async () => {
  const { open, write, read, cwd } = await desk();
  for (const opener of ["bin/xdg-open", "bin/open"]) {
    write(opener, `#!/bin/sh\necho "$1" > ${join(cwd, "opened")}\n`);
    chmodSync(join(cwd, opener), 0o755);
  }
  const terminal = await open([], { env: { PATH: `${join(cwd, "bin")}:${process.env.PATH}` } });
  terminal.submit("/inspect");
  await terminal.shows("nothing to inspect yet");
  await converse(terminal, "apples", "Done.");
  terminal.submit("/inspect");
  const [url] = /http:\S+/.exec(await terminal.shows("http://127.0.0.1:"))!;
  await expect.poll(() => read("opened"), { timeout: 30_000 }).toBe(`${url}\n`);
  expect(await (await fetch(`${url}log`)).text()).toContain("apples");
  terminal.submit("/quit");
  expect(await terminal.exited()).toBe(0);
});

test("/break pauses a run before a tool, until /go", async () => {
  const { open, read, server } = await desk();
  server.script = [calling(bash("echo ran > out.txt")), { text: "All done." }];
  const terminal = await open();
  terminal.submit("/break nonsense");
  await terminal.shows("nonsense is neither a tool");
  terminal.submit("/break bash");
  await terminal.shows("A run pauses before bash");
  terminal.submit("run it");
  await terminal.shows("Paused before tool.running: bash echo ran");
  expect(() => read("out.txt")).toThrow("ENOENT");
  terminal.submit("/step");
  await terminal.shows(/Paused before (trace|turn)/);
  expect(read("out.txt")).toBe("ran\n");
  terminal.submit("/go");
  await terminal.shows("All done.");
  terminal.type("/break turn.calling");
  await terminal.shows("turn.calling.requesting");
  terminal.type("\r");
  await terminal.shows("A run pauses before turn.calling, bash.");
});
