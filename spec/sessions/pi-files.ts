const timestamp = "2025-11-20T10:00:00.000Z";
const cost = { input: 0.25, output: 0.75, cacheRead: 0, cacheWrite: 0, total: 1 };

export const header = (cwd: string, fields: object = {}) => ({
  type: "session",
  version: 3,
  id: "0199aaaa-1111-7000-8000-000000000001",
  timestamp,
  cwd,
  ...fields,
});

export const user = (text: string) => ({ type: "message", message: { role: "user", content: text, timestamp: 1 } });

export const reply = (content: string | object[], fields: object = {}) => ({
  type: "message",
  message: {
    role: "assistant",
    content: typeof content === "string" ? [{ type: "text", text: content }] : content,
    ...{ api: "openai-completions", provider: "mock", model: "mock-1", stopReason: "stop", timestamp: 2 },
    usage: { input: 10, output: 5, cacheRead: 30, cacheWrite: 0, cost },
    ...fields,
  },
});

/** Gives entries the ids `e1`, `e2` and so on. Each follows the one before, unless it names its parent. */
export const chain = (...entries: object[]) =>
  entries.map((entry, index) => ({
    id: `e${index + 1}`,
    parentId: index ? `e${index}` : null,
    timestamp: new Date(Date.parse(timestamp) + index * 1000).toISOString(),
    ...entry,
  }));

export const jsonl = (lines: (object | string)[]) =>
  lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");
