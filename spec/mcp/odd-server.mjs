// An MCP server over stdio that does whatever a test asks, also what no SDK would let it. Its argument is JSON.
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { tools = [], pageSize = 100, hasStringIds, isNoisy, gate, instructions, many = 0 } = JSON.parse(process.argv[2]);
const tool = (name, more) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" }, ...more });
for (let n = 0; n < many; n++) tools.push(tool(`widget_${n}`, { description: `Adjusts the widget called w${n}x.` }));
let listed = tools.map((item) => (typeof item === "string" ? tool(item) : item));

function send(message) {
  if (isNoisy) process.stdout.write('Listening...\n{"level":"info"}\n{"jsonrpc" broken\n\u001b[2Kprogress ');
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}${isNoisy ? "\r" : ""}\n`);
}

const waiting = new Map();

async function call({ name, arguments: args, _meta }) {
  if (args.exit) process.exit(args.exit);
  if (args.log) send({ method: "notifications/message", params: { level: "info", logger: "odd", data: args.log } });
  for (let progress = 1; progress <= args.steps; progress++) {
    await sleep(args.stepMs ?? 0);
    send({ method: "notifications/progress", params: { ..._meta, progress, total: args.steps } });
  }
  if (args.list) {
    listed = args.list.map((item) => tool(item));
    send({ method: "notifications/tools/list_changed" });
  }
  if (args.ask) {
    const id = `question-${waiting.size}`;
    send({ id, method: "elicitation/create", params: args.ask });
    return { content: [{ type: "text", text: JSON.stringify(await new Promise((got) => waiting.set(id, got))) }] };
  }
  if (args.hang) await new Promise(() => {});
  const text = args.size ? `START${"é".repeat(args.size / 2)}END` : args.env ? process.env[args.env] : `ran ${name}`;
  return args.result ?? { content: [{ type: "text", text }] };
}

const methods = {
  initialize: async ({ protocolVersion }) => {
    while (gate && !existsSync(gate)) await sleep(20);
    return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "odd", version: "1" }, instructions };
  },
  "tools/list": ({ cursor = 0 } = {}) => {
    const end = Number(cursor) + pageSize;
    return { tools: listed.slice(Number(cursor), end), ...(end < listed.length && { nextCursor: String(end) }) };
  },
  "tools/call": call,
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result, error } = JSON.parse(line);
  if (!method) return waiting.get(id)(result ?? error);
  appendFileSync("received", `${JSON.stringify({ pid: process.pid, method, params })}\n`);
  if (id !== undefined) send({ id: hasStringIds ? String(id) : id, result: await methods[method](params) });
});
