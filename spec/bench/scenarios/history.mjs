// Long sessions, and many sessions.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { conversed, timed } from "../meters.mjs";
import { inTerminal } from "../terminal.mjs";

const RECORDS = 100_000;
const SESSIONS = 5000;
const GZIP_MARK = 0x1f;

const logsIn = (folder) => fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".jsonl"));

/** The long session, in the format of that agent. */
export async function longLog({ fixtures, scaled }, { name }) {
  return join(await fixtures.session(scaled(RECORDS)), `${name}.jsonl`);
}

async function amongManySessions(box, { fixtures, scaled }) {
  box.cwd = fixtures.project;
  box.sessionDir = await fixtures.sessions(scaled(SESSIONS), box.agent);
  box.configure("settings.json", { sessionDir: box.sessionDir });
}

const cold = (measure) => (box, sizes) => {
  const { sessionDir } = box;
  for (const name of fs.readdirSync(sessionDir)) if (name.endsWith(".cache")) fs.rmSync(join(sessionDir, name));
  return measure(box, sizes);
};

async function stats(box, { scaled }) {
  const figures = await timed(box, box.command("stats", "--json"));
  const { toolCalls } = JSON.parse(figures.stdout).total;
  assert.ok(toolCalls && toolCalls % scaled(SESSIONS) === 0, `It counted ${toolCalls} calls.`);
  return figures;
}

const findPrompt = (box) => inTerminal(box, [], ({ answers, timeAfter }) => timeAfter("", () => answers("\x12", "Ж")));

/** Times a command of the terminal until it shows the text. */
const inLongSession = (command, text) => ({
  async prepare(box, sizes) {
    box.cwd = sizes.fixtures.project;
    fs.copyFileSync(await longLog(sizes, box.agent), join(box.sessionDir, "long.jsonl"));
  },
  measure: (box) =>
    inTerminal(box, ["--session", join(box.sessionDir, "long.jsonl")], ({ answers, timeAfter }) =>
      timeAfter(command, () => answers("\r", text)),
    ),
});

async function list(box, { scaled }) {
  const figures = await timed(box, box.program("list-sessions.mjs", box.sessionDir));
  assert.equal(figures.stdout.match(/look at the next parts/g)?.length, scaled(SESSIONS));
  return figures;
}

/** A page may carry its session in an element of base64, compressed or not. */
function holds(page, text) {
  if (page.includes(text)) return true;
  const start = page.search(/>[A-Za-z0-9+/]{200}/) + 1;
  const bytes = Buffer.from(page.slice(start, page.indexOf("<", start)), "base64");
  return (bytes[0] === GZIP_MARK ? gunzipSync(bytes) : bytes).includes(text);
}

/** Times a command that writes the long session to a page. */
const toPage = (argumentsOf) =>
  async function measure(box, sizes) {
    const [log, page] = [await longLog(sizes, box.agent), join(box.cwd, "page.html")];
    fs.rmSync(page, { force: true });
    const figures = await timed(box, box.command(...argumentsOf(log, page, box.agent)));
    assert.ok(holds(fs.readFileSync(page, "latin1"), "FINISHED"), "The page lacks the last reply.");
    return figures;
  };

const replay = (records, how) => ({
  notInPi: true,
  isSlow: true,
  async measure(box, { fixtures, scaled }) {
    const log = join(await fixtures.session(scaled(records), how), "reprise.jsonl");
    const figures = await timed(box, box.command("replay", log));
    assert.ok(/Replayed (\d+) records/.exec(figures.stdout.slice(-200))?.[1] >= scaled(records));
    return figures;
  },
});

export const HISTORY = {
  list: { prepare: amongManySessions, measure: list },
  "list-cold": { prepare: amongManySessions, measure: cold(list) },

  stats: { notInPi: true, prepare: amongManySessions, measure: stats },
  "stats-cold": { notInPi: true, isSlow: true, prepare: amongManySessions, measure: cold(stats) },

  "tui-prompts": { notInPi: true, prepare: amongManySessions, measure: findPrompt },
  "tui-prompts-cold": { notInPi: true, prepare: amongManySessions, measure: cold(findPrompt) },

  "tui-sessions": {
    prepare: amongManySessions,
    measure: (box) =>
      inTerminal(box, [], ({ answers, timeAfter }) =>
        timeAfter("/resume", async () => {
          await answers("\r", "parts");
          await answers("needle", "Ж");
        }),
      ),
  },

  "tui-tree": inLongSession("/tree", "Ж"),
  "tui-context": { ...inLongSession("/context", "Largest"), notInPi: true },
  "tui-session": inLongSession("/session", "Tokens"),

  replay: replay(RECORDS),
  "replay-shelved": replay(RECORDS / 5, { shelving: true }),

  inspect: { notInPi: true, isSlow: true, measure: toPage((log, page) => ["inspect", log, "--out", page]) },

  export: { measure: toPage((log, page, { name }) => [name === "pi" ? "--export" : "export", log, page]) },

  fork: {
    async measure(box, sizes) {
      box.empty(box.sessionDir);
      const figures = await conversed(box, "--fork", await longLog(sizes, { name: "pi" }), "-p", "go on");
      assert.ok(box.model.results().length, "The history was not sent.");
      return figures;
    },
  },

  import: {
    notInPi: true,
    async prepare(box, { fixtures, scaled }) {
      const sessions = await fixtures.sessions(scaled(SESSIONS / 10), { name: "pi" });
      fs.cpSync(sessions, join(box.root, "pi/sessions/--project--"), { recursive: true });
    },
    async measure(box, { scaled }) {
      box.empty(box.agentDir);
      const figures = await timed(box, box.command("import", join(box.root, "pi")));
      assert.equal(logsIn(box.agentDir).length, scaled(SESSIONS / 10));
      return figures;
    },
  },
};
