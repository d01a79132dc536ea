// A scripted model server on loopback that speaks every wire API. Like the real services, it answers 400 to a
// malformed request.
//
//   const server = await startModelServer([{ calls: [{ name: "read", args: { path: "a" } }] }, { text: "Done" }]);
//   writeFileSync(join(agentDir, "models.json"), JSON.stringify(server.modelsJson()));   // --model mock/mock-1
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises";
import type { ModelSpec } from "../../events/model.ts";
import { type Dialect, dialectOf, type SeenMessage, seenMessages } from "./model-server/conversations.ts";
import { framesOf, type ScriptedReply } from "./model-server/frames.ts";
import { violationOf } from "./model-server/rules.ts";

export type { ScriptedReply, SeenMessage };

export interface SeenRequest {
  index: number;
  dialect: Dialect;
  url: string;
  headers: IncomingHttpHeaders;
  raw: Buffer;
  body: any;
  /** The conversation in one form for every API, the system prompt first. */
  messages: SeenMessage[];
  /** Resolves when the response has ended or the client has hung up. */
  closed: Promise<unknown>;
}

/** A list answers the requests in turn, and refuses those beyond its end. */
export type Script = ScriptedReply[] | ((request: SeenRequest) => ScriptedReply | Promise<ScriptedReply>);

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function* pieces(raw: string | Uint8Array, size = Infinity) {
  const bytes = Buffer.from(raw);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function answer(request: SeenRequest, reply: ScriptedReply, response: ServerResponse) {
  if (reply.status) {
    const error = { type: ERROR_TYPES[reply.status] ?? "api_error", message: reply.message ?? "scripted" };
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    return response.end(reply.raw ?? JSON.stringify({ type: "error", error }));
  }
  response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers }).flushHeaders();
  const frames = reply.raw === undefined ? framesOf(request, reply) : [...pieces(reply.raw, reply.chunk)];
  for (let sent = 0; !response.destroyed; sent++) {
    if (sent === reply.hangAfter) await (reply.until ?? request.closed);
    if (sent === reply.cutAfter) return response.write("", () => response.socket?.end());
    if (sent === reply.endAfter || sent === frames.length) break;
    response.write(frames[sent]);
    if (reply.delayMs) await sleep(reply.delayMs);
    else if (reply.raw) await tick();
  }
  return response.end();
}

export async function startModelServer(script: Script) {
  const requests: SeenRequest[] = [];
  const arrivals = new EventTarget();
  const http = createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => undefined);
    const url = incoming.url ?? "";
    const dialect = dialectOf(url);
    if (!chunks || !dialect || incoming.method !== "POST") return response.writeHead(404).end();
    const raw = Buffer.concat(chunks);
    const body = JSON.parse(raw.toString());
    const messages = seenMessages(dialect, body);
    const closed = new Promise((resolve) => response.once("close", resolve));
    const request = { index: requests.length, dialect, url, headers: incoming.headers, raw, body, messages, closed };
    requests.push(request);
    arrivals.dispatchEvent(new Event("request"));
    const violation = violationOf(request);
    if (violation) {
      server.violations.push(violation);
      return answer(request, { status: 400, message: violation }, response);
    }
    const reply = Array.isArray(server.script) ? server.script[request.index] : await server.script(request);
    return answer(request, reply ?? { status: 400, message: "The script has no more replies." }, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;

  const server = {
    url,
    script,
    requests,
    /** The rules that requests have broken. */
    violations: [] as string[],
    connections: 0,

    /** Waits for the request with this index. */
    async request(index: number) {
      while (requests.length <= index) await once(arrivals, "request");
      return requests[index]!;
    },

    model(api = "openai-completions", overrides: Partial<ModelSpec> = {}): ModelSpec {
      return {
        id: "mock-1",
        name: "mock-1",
        provider: "mock",
        api,
        baseUrl: api.includes("openai") ? `${url}/v1` : url,
        reasoning: false,
        input: ["text", "image"],
        contextWindow: 200_000,
        maxTokens: 16_000,
        cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
        ...overrides,
      };
    },

    /** The contents of a models.json that holds this server's model. */
    modelsJson(api = "openai-completions", overrides: Partial<ModelSpec> = {}) {
      const { provider, baseUrl, ...model } = server.model(api, overrides);
      return { providers: { [provider]: { baseUrl, api, apiKey: "mock-key-0123456789", models: [model] } } };
    },

    async close() {
      http.closeAllConnections();
      await new Promise((closed) => http.close(closed));
    },
  };
  http.on("connection", () => server.connections++);
  return server;
}
