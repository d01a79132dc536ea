import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/helpers.ts";
import { benchWith, fromServers, listen, reference, script } from "./support.ts";

const sum = call("mcp__ref__get_sum", { a: 1200, b: 34 });

test("the everything server gives text, images, links, resources and progress", async () => {
  const bench = await benchWith({ ref: reference("everything", ["stdio"], { exposure: "direct" }) });
  const agent = await bench.open();
  const [added, image, links, list, text, blob, slow, invalid] = await agent.run([
    sum,
    call("mcp__ref__get_tiny_image"),
    call("mcp__ref__get_resource_links", { count: 1 }),
    call("list_mcp_resource_templates"),
    call("read_mcp_resource", { server: "ref", uri: "demo://resource/dynamic/text/1" }),
    call("read_mcp_resource", { server: "other", uri: "x" }),
    call("mcp__ref__trigger_long_running_operation", { duration: 0.2, steps: 2 }),
    call("mcp__ref__get_sum", { a: "many" }),
  ]);
  expect(added).toContain("1234");
  expect(image).toContain("<image>");
  expect(links).toMatch(/read_mcp_resource.*"ref".*demo:/);
  expect(JSON.parse(list).resourceTemplates[0]).toMatchObject({ server: "ref", uriTemplate: expect.any(String) });
  expect(text).toMatch(/^Resource 1/);
  expect(blob).toBe('No server named "other" offers resources. Those that do: ref.');
  expect(slow).toContain("completed");
  expect(invalid).toContain("Invalid arguments");
  const updates = bench.events.filter(({ type }) => type === "tool_execution_update");
  expect(updates[0].partialResult.content[0].text).toBe("1/2");
  expect(agent.session.tools.get("mcp__ref__echo")?.annotations).toMatchObject({ readOnlyHint: true });
});

test("a script works the filesystem server, which learns its root from reprise", async () => {
  const bench = await benchWith({ "my-files": reference("filesystem", ["."]) }, { "work/a.txt": "ALPHA" });
  const agent = await bench.open();
  const [result] = await agent.run(
    script(`const { structuredContent } = await tools.mcp__my_files__read_text_file({ path: "a.txt" });
      await tools.MCP.MyFiles.WriteFile({ path: "b.txt", content: structuredContent.content.toLowerCase() });
      return (await tools.my_files.read_text_file({ path: "absent" })).isError;`),
  );
  expect(result).toMatch(/^Script completed.*\ntrue$/);
  expect(bench.home.read("work/b.txt")).toBe("alpha");
  expect(fromServers(bench.declared())).toEqual([]);
});

test("over HTTP, a forgotten session is opened again, and the header's secret stays out of the log", async () => {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();
  const keys = new Set();
  const url = await listen(async (request, response) => {
    keys.add(request.headers.authorization);
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
      onsessionclosed: (ended) => void sessions.delete(ended),
    });
    const { server, cleanup } = createServer();
    onTestFinished(() => cleanup(transport.sessionId));
    await server.connect(transport);
    return transport.handleRequest(request, response);
  });
  const secret = "header-secret-0123456789";
  const bench = await benchWith({
    ref: { url, exposure: "direct", headers: { Authorization: `!echo Bearer ${secret}` } },
  });
  const agent = await bench.open();
  expect(await agent.run(sum)).toEqual([expect.stringContaining("1234")]);
  sessions.clear();
  const [again, config] = await agent.run([sum, call("read", { path: "../agent/mcp.json" })]);
  expect([again, config]).toEqual([expect.stringContaining("1234"), expect.stringContaining("[masked credential]")]);
  await agent.close();
  expect([...keys]).toEqual([`Bearer ${secret}`]);
  expect(sessions.size).toBe(0);
  expect(readFileSync(agent.session.path!, "utf8")).not.toContain(secret);
});
