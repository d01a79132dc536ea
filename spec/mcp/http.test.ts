import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/helpers.ts";
import { answerPlainly, bodyOf } from "./plain-http.ts";
import { benchWith, fromServers, listen, until } from "./support.ts";

test("replies are read with CR line ends and string ids, and one that breaks off fails at once", async () => {
  const url = await listen(async (request, response) => {
    const message = await bodyOf(request);
    if (message?.method !== "tools/call") return answerPlainly(message, response);
    const { kind } = message.params.arguments;
    response.writeHead(200, { "content-type": kind === "hugeJson" ? "application/json" : "text/event-stream" });
    if (kind === "cut") return response.end("data: {");
    if (kind) return response.write(`data: "${"x".repeat(34e6)}`);
    const reply = { jsonrpc: "2.0", id: String(message.id), result: { content: [{ type: "text", text: "read" }] } };
    return response.write(`: hello\r\revent: message\rdata: ${JSON.stringify(reply)}\r\r`);
  });
  const agent = await (await benchWith({ s: { url, exposure: "direct", timeout: 600 } })).open();
  const kinds = ["cut", "huge", "hugeJson", undefined];
  expect(await agent.run(...kinds.map((kind) => call("mcp__s__x", { kind })))).toEqual([
    expect.stringContaining("broke off"),
    expect.stringContaining("32 MB"),
    expect.stringContaining("32 MB"),
    "read",
  ]);
});

test("connecting and reading are tried again after a passing failure, and a call is not", async () => {
  const seen: string[] = [];
  const url = await listen(async (request, response) => {
    const message = await bodyOf(request);
    const isFirst = !seen.includes(message?.method);
    seen.push(message?.method);
    if (isFirst && /^(initialize|tools\/call|resources\/list)$/.test(message?.method))
      return response.writeHead(503).end("Busy");
    return answerPlainly(message, response);
  });
  const agent = await (await benchWith({ s: { url, exposure: "direct" } })).open();
  expect(await agent.run([call("mcp__s__x"), call("list_mcp_resources")])).toEqual([
    "The call to the MCP server s failed: it answered HTTP 503 Busy",
    '{"resources":[{"server":"s","uri":"doc://a","name":"a"}]}',
  ]);
  expect(seen.filter((method) => method === "tools/call")).toHaveLength(1);
});

test("headers do not follow a redirect to another origin", async () => {
  const strays: unknown[] = [];
  const elsewhere = await listen((request, response) => response.end(String(strays.push(request.headers))));
  const url = await listen((_request, response) => response.writeHead(307, { location: elsewhere }).end());
  const bench = await benchWith({ s: { url, headers: { "X-Api-Key": "k" } } });
  const { code, stdout } = await bench.reprise("mcp", "list");
  expect([code, stdout, strays]).toEqual([1, expect.stringContaining("HTTP 307"), []]);
});

test("requests go through the user's proxy", async () => {
  const targets = new Set();
  const proxy = await listen(async (request, response) => {
    targets.add(request.url);
    answerPlainly(await bodyOf(request), response);
  });
  const url = `${await listen((_request, response) => response.writeHead(403).end())}/mcp`;
  const { start } = await benchWith({ s: { url } });
  expect((await start(["mcp", "list"], { http_proxy: proxy }).done).stdout).toMatch(/^s: connected/);
  expect([...targets]).toEqual([url]);
});

test("a provider's credential is sent where the user's file says so", async () => {
  const url = await listen(async (request, response) =>
    request.headers.authorization === "Bearer mock-key-0123456789"
      ? answerPlainly(await bodyOf(request), response)
      : response.writeHead(401).end(),
  );
  const agent = await (await benchWith({ s: { url, exposure: "direct", auth: { provider: "mock" } } })).open();
  expect(await agent.run(call("mcp__s__x"))).toEqual(["ran x"]);
});

test("a server that speaks only the stateless revision is found out, and its list is followed", async () => {
  const names = ["first"];
  const inputSchema = fromJsonSchema({
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  });
  const build = () => {
    const server = new McpServer({ name: "modern", version: "1" });
    for (const name of names)
      server.registerTool(name, { inputSchema }, ({ region }) => ({
        content: [{ type: "text", text: `${name} in ${region}` }],
      }));
    return server;
  };
  const handler = createMcpHandler(build, { legacy: "reject" });
  onTestFinished(() => handler.close());
  const url = await listen(async (request, response) => {
    const { method, headers } = request;
    const body = method === "POST" ? Buffer.concat(await request.toArray()) : undefined;
    const answer = await handler.fetch(new Request(url, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  });
  const bench = await benchWith({ s: { url, exposure: "direct" } });
  const agent = await bench.open();
  expect(await agent.run(call("mcp__s__first", { region: "north" }))).toEqual(["first in north"]);
  names.push("second");
  handler.notify.toolsChanged();
  await until(() => expect(fromServers(agent.session.tools.active().map(({ name }) => name))).toHaveLength(2));
});
