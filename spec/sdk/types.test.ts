import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

const PROGRAM = `
import { type BuiltinOperations, createAgent, defineTool, scriptedModel, textResult, Type } from "reprise-agent";
import { checkLog } from "reprise-agent/testing";

const shout = defineTool({
  name: "shout",
  description: "Shouts",
  parameters: Type.Object({ word: Type.String() }),
  async execute({ word }) {
    // @ts-expect-error the arguments have the schema's type
    word.toFixed();
    return textResult(word.toUpperCase());
  },
});
const operations: BuiltinOperations = { bash: { exec: async (command) => ({ exitCode: command.length }) } };
const { session } = await createAgent({
  ...scriptedModel([{ text: "Hello" }]),
  customTools: [shout],
  operations,
  hooks: { beforeToolCall: ({ toolCall }) => ({ block: toolCall.name === "shout" }) },
});
// @ts-expect-error settings are typed
await createAgent({ settings: { maxTurns: "3" } });
session.events$.subscribe((event) => {
  // @ts-expect-error only some events have a message
  event.message;
  if (event.type === "turn_end") event.message.usage.cost.total.toFixed();
});
// @ts-expect-error there is no such outcome
(await session.prompt("Go")).outcome === "done";
checkLog(session.header, session.records());
`;

test("the shipped types compile for a strict consumer that has only the declared dependencies", () => {
  const root = fs.mkdtempSync(join(tmpdir(), "reprise-consumer-"));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const path of ["package.json", "dist/types"])
    fs.cpSync(path, join(root, "node_modules/reprise-agent", path), { recursive: true });
  for (const name of [...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }), "@types/node"]) {
    fs.mkdirSync(dirname(join(root, "node_modules", name)), { recursive: true });
    fs.symlinkSync(fs.realpathSync(join("node_modules", name)), join(root, "node_modules", name));
  }
  fs.writeFileSync(join(root, "program.mts"), PROGRAM);
  const flags = "--noEmit --strict --module nodenext --target es2023 --types node --skipLibCheck false".split(" ");
  const { stdout, status } = spawnSync(resolve("node_modules/.bin/tsc"), [...flags, "program.mts"], {
    cwd: root,
    encoding: "utf8",
  });
  expect(status, stdout).toBe(0);
});
