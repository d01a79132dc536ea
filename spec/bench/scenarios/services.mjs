// What reprise does around the model's calls: shelving, judging commands, checking edits and fetching pages.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { source, times } from "../texts.mjs";
import { readFiles } from "./core.mjs";
import { called } from "./tools.mjs";

const EDITS = 20;
const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

/** Edits that break and mend a file by turns. Each that breaks it must be told so. */
function breakAndMend(path, sound, broken) {
  const edit = (oldText, newText, expects) => [
    { name: "edit", args: { path, edits: [{ oldText, newText }] }, expects },
  ];
  return times(EDITS, (n) => (n % 2 ? edit(broken, sound) : edit(sound, broken, "This introduced errors")));
}

const section = (n) =>
  `<h2>Step ${n}</h2><p>Change <b>one</b> thing in <a href="/file${n}">this file</a>.</p><pre>${source(4, n)}</pre>`;

export const SERVICES = {
  shelving: {
    prepare(box) {
      const config = JSON.parse(box.read(join(box.agentDir, "models.json")));
      config.providers.mock.models[0].cost = PRICES;
      box.configure("models.json", config);
    },
    async measure(box, { scaled }) {
      const figures = await readFiles(box, scaled(300), 150);
      if (box.agent.name === "reprise") assert.match(box.model.results().join(), /\[Shelved: /);
      return figures;
    },
  },

  /** Plan mode reads each script to its last line, and refuses it for that one. So nothing runs. */
  classify: {
    notInPi: true,
    measure(box, { scaled }) {
      const line = (n) => `git log -n ${n} --oneline | grep -v "part ${n}" | sort | head -5 && cat "f${n}.ts"\n`;
      const script = (n) => `${times(scaled(20), line).join("")}touch made${n}`;
      const calls = times(50, (n) => [{ name: "bash", args: { command: script(n) }, expects: "plan" }]);
      return called(box, calls, "--permissions", "plan");
    },
  },

  "check-json": {
    notInPi: true,
    prepare: (box, { scaled }) =>
      box.write("a.json", `{\n${times(scaled(5000), (n) => `  "key${n}": [${n}, "text"],\n`).join("")}"last": 1\n}\n`),
    measure: (box) => called(box, breakAndMend("a.json", '"last": 1', '"last" 1')),
  },

  "check-types": {
    notInPi: true,
    prepare(box, { scaled }) {
      box.env.PATH = [join(import.meta.dirname, "../../../node_modules/.bin"), box.env.PATH].join(delimiter);
      box.write("tsconfig.json", { compilerOptions: { strict: true } });
      box.write(
        "a.ts",
        "export const compute = (name: string, size: number) => name + size;\nconst last: number = 1;\n",
      );
      times(scaled(100), (n) => box.write(`f${n}.ts`, `import { compute } from "./a";\n${source(36, n)}`));
    },
    measure: (box) => called(box, breakAndMend("a.ts", "last: number", "last: string"), "--approve"),
  },

  fetch: {
    notInPi: true,
    async measure(box, { scaled }) {
      const page = `<!doctype html><body>${times(scaled(2500), section).join("\n")}</body>`;
      const server = createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(page));
      await once(server.listen(0, "127.0.0.1"), "listening");
      const call = { name: "fetch", args: { url: `http://127.0.0.1:${server.address().port}/` }, expects: "## Step 1" };
      return called(box, [[call]], "--tools", "+fetch").finally(() => server.close().closeAllConnections());
    },
  },
};
