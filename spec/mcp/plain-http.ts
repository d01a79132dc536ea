import type { IncomingMessage, ServerResponse } from "node:http";

const RESULTS = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: "plain", version: "1" },
  },
  "tools/list": { tools: [{ name: "x", inputSchema: { type: "object" } }] },
  "tools/call": { content: [{ type: "text", text: "ran x" }] },
  "resources/list": {
    resources: [
      { uri: "doc://a", name: "a", icons: [] },
      { uri: "ui://page", name: "page" },
    ],
  },
};

export async function bodyOf(request: IncomingMessage) {
  const text = Buffer.concat(await request.toArray()).toString();
  if (!text) return undefined;
  return text.startsWith("{") ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text));
}

export function sendJson(response: ServerResponse, value: unknown, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

/** The least that a Streamable HTTP server can be: one tool, and two resources. */
export function answerPlainly(message: any, response: ServerResponse) {
  if (message?.id === undefined) response.writeHead(message ? 202 : 405).end();
  else sendJson(response, { jsonrpc: "2.0", id: message.id, result: RESULTS[message.method] });
}
