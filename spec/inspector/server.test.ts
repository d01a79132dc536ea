import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serveInspector } from "../../cli/inspector/server.ts";
import { PROGRAM } from "../support/program.ts";
import { agentWith, cleanUp, later, reprise, scratch } from "./support.ts";

let log: string;
let url: string;

beforeAll(async () => {
  const { session } = await agentWith([{ text: "ok" }]);
  await session.prompt("a private matter");
  log = session.path!;
  const inspector = await serveInspector(log, { agentDir: scratch(), cwd: scratch() });
  later(inspector.close);
  url = inspector.url;
});
afterAll(cleanUp);

async function get(address: string | URL, options = {}) {
  const [response] = await once(request(address, options).end(), "response");
  return { status: response.statusCode, body: Buffer.concat(await response.toArray()).toString() };
}

test("the log is served from any offset", async () => {
  const bytes = readFileSync(log);
  expect(await get(`${url}log?from=10`)).toEqual({ status: 200, body: bytes.subarray(10).toString() });
  expect(await get(`${url}log?from=${bytes.length}`)).toEqual({ status: 200, body: "" });
  expect((await get(`${url}log?from=${bytes.length + 1}`)).status).toBe(416);
});

test("it wants the token, its own name as Host, and only reads", async () => {
  const { origin, hostname } = new URL(url);
  const refused = [
    await get(`${origin}/`),
    await get(`${origin}/${"x".repeat(32)}/log`),
    await get(`${url}log`, { headers: { host: "example.com" } }),
    await get(`${url}log`, { headers: { host: "localhost.example.com" } }),
    await get(`${url}log`, { method: "POST" }),
  ];
  expect([hostname, ...refused.map(({ status }) => status)]).toEqual(["127.0.0.1", 403, 403, 403, 403, 405]);
});

test("only the page of a live session takes commands, and only those for breakpoints", async () => {
  const { session } = await agentWith([{ text: "ok" }]);
  await session.prompt("hello");
  const live = await serveInspector(session.path!, { agentDir: scratch(), cwd: scratch(), controlled: () => session });
  later(live.close);
  const post = async (address: string, body: unknown, type = "application/json") =>
    (
      await fetch(`${address}control`, {
        method: "POST",
        headers: { "content-type": type },
        body: JSON.stringify(body),
      })
    ).status;
  const breakpoints = { states: [], tools: ["bash"] };
  expect([
    await post(url, { breakpoints }),
    await post(`${new URL(live.url).origin}/wrong/`, { breakpoints }),
    await post(live.url, { breakpoints }, "text/plain"),
    await post(live.url, { breakpoints, prompt: "hello" }),
    await post(live.url, { step: true }),
    session.breakpoints.tools,
  ]).toEqual([409, 403, 400, 400, 409, []]);
  expect([await post(live.url, { breakpoints }), session.breakpoints]).toEqual([204, breakpoints]);
});

test("a version that this session does not name is not served", async () => {
  const { session, agent } = await agentWith([
    { calls: [{ name: "write", args: { path: "a", content: "mine" } }] },
    { text: "ok" },
  ]);
  await session.prompt("write");
  const key = hash("sha256", "mine");
  const texts = [];
  for (const path of [session.path!, log]) {
    const inspector = await serveInspector(path, { agentDir: agent.agentDir, cwd: agent.cwd });
    later(inspector.close);
    texts.push(JSON.parse((await get(`${inspector.url}version?key=${key}`)).body).text);
  }
  expect(texts).toEqual(["mine", undefined]);
});

test("a log that this session does not name is not served", async () => {
  const other = join(scratch(), "other.jsonl");
  writeFileSync(other, readFileSync(log));
  expect((await get(`${url}log?log=${encodeURIComponent(other)}`)).status).toBe(404);
});

test("reprise inspect prints its address, and serves until it is interrupted", async () => {
  const child = spawn(process.execPath, [PROGRAM, "inspect", log, "--no-open", "--agent-dir", scratch()]);
  later(() => child.kill());
  const [printed] = await once(child.stdout, "data");
  const address = /http:\S+/.exec(String(printed))![0];
  expect(address).not.toContain(new URL(url).pathname);
  expect((await get(address)).body).toContain("<!doctype html>");
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("--out writes a private file, and never over a log", async () => {
  const page = join(scratch(), "page.html");
  const before = readFileSync(log, "utf8");
  expect((await reprise("inspect", log, "--out", page)).code).toBe(0);
  expect(statSync(page).mode & 0o777).toBe(0o600);
  expect(await reprise("inspect", log, "--out", log)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is a session's log"),
  });
  expect(readFileSync(log, "utf8")).toBe(before);
  expect(await reprise("inspect", page)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not a reprise session"),
  });
});

test("a port that is taken is named", async () => {
  const { port } = new URL(url);
  await expect(serveInspector(log, { agentDir: scratch(), cwd: scratch(), port: Number(port) })).rejects.toThrow(
    `port ${port}: it is in use`,
  );
});

test("reprise chart prints each format, and names the charts when given another", async () => {
  expect((await reprise("chart", "turn")).stdout).toMatch(
    /^stateDiagram-v2\n.*turn_building --> turn_calling : request.built/s,
  );
  expect(JSON.parse((await reprise("chart", "--format", "json")).stdout).map(({ name }) => name)).toContain("tool");
  expect(await reprise("chart", "loop")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("session, trace, turn"),
  });
});
