import { ChildProcess } from "node:child_process";
import * as fs from "node:fs";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { exec } from "../../actors/pi/extensions/exec.ts";
import { runShell } from "../../tools/bash/run.ts";
import type { BashOperations } from "../../tools/bash/tool.ts";
import { scratchFolder } from "../support/home.ts";
import { PATIENTLY, workspace } from "./workspace.ts";

const ripgrep = vi.hoisted(() => ({ isMissing: false }));
vi.mock("../../tools/files/ripgrep-path.ts", async (original) => {
  const { ripgrepPath } = await original<typeof import("../../tools/files/ripgrep-path.ts")>();
  return { ripgrepPath: () => (ripgrep.isMissing ? `${process.env.TMPDIR}/no-rg` : ripgrepPath()) };
});

beforeEach(() => {
  vi.stubEnv("TMPDIR", scratchFolder());
  onTestFinished(() => {
    ripgrep.isMissing = false;
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
  });
});

/** No signal is really sent, since it would go to any process at all. */
const kills = () => vi.spyOn(ChildProcess.prototype, "kill").mockReturnValue(true);

test("a huge output is shown where ripgrep cannot start, and no process is signalled", async () => {
  const kill = kills();
  ripgrep.isMissing = true;
  const { text } = await workspace().call("bash", { command: "seq 500000" });
  expect([text.includes("\n500000"), kill.mock.calls]).toEqual([true, []]);
});

test("nor is one when an extension's program cannot start and was aborted already", async () => {
  const kill = kills();
  const { code } = await exec(`${scratchFolder()}/missing`, [], { signal: AbortSignal.abort() }, process.env);
  expect([code, kill.mock.calls]).toEqual([1, []]);
});

test.runIf(process.platform === "linux")(
  "a shell that breaks off after a huge output leaves nothing open",
  async () => {
    const bash: BashOperations = {
      async exec(_command, _cwd, { onData }) {
        onData(Buffer.from("1234567\n".repeat(300_000)));
        throw new Error("connection lost");
      },
    };
    const { call, cwd } = workspace({}, { operations: { bash } });
    expect((await call("bash", { command: "x" })).text).toBe("connection lost");
    await expect(runShell({ command: "x", cwd, operations: bash })).rejects.toThrow("connection lost");
    const targetOf = (fd: string) =>
      fs.existsSync(`/proc/self/fd/${fd}`) ? fs.readlinkSync(`/proc/self/fd/${fd}`) : "";
    const open = () => fs.readdirSync("/proc/self/fd").map(targetOf);
    await vi.waitFor(() => expect(open().filter((path) => path.includes("reprise-output"))).toEqual([]), PATIENTLY);
  },
);
