import { openSync } from "node:fs";
import { textOf } from "../../events/content.ts";
import { Jobs } from "../../tools/bash/jobs.ts";
import { createBuiltinTools } from "../../tools/builtin.ts";

function takeEveryDescriptor() {
  try {
    for (;;) openSync(".", "r");
  } catch {
    // None is left.
  }
}

async function main() {
  const tools = createBuiltinTools({ cwd: process.cwd(), jobs: new Jobs() });
  const context: any = {
    cwd: process.cwd(),
    signal: new AbortController().signal,
    progress() {},
    history: () => [],
    beforeChange() {},
  };
  for (const [name, args] of JSON.parse(process.argv[2]!)) {
    if (name === "exhaust") {
      takeEveryDescriptor();
      continue;
    }
    const call = tools.find((tool) => tool.name === name)!.execute(args, context);
    console.log(await call.then(({ content }) => textOf(content), String));
  }
}

void main();
