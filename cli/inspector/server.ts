import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Check } from "@sinclair/typebox/value";
import { headerAt, isLogHeld, realDisk } from "../../actors/kernel/index.ts";
import { codeOf, messageOf, UserError } from "../../events/common/errors.ts";
import type { Shown } from "./boot.ts";
import { LIVE_HEADER } from "./boot.ts";
import { Control, type Controlled } from "./controls.ts";
import { pageFor } from "./html.ts";
import { keysIn, type Place, projectAt, storedVersion } from "./versions.ts";

export interface Inspector {
  /** Whoever has it can read the session. */
  url: string;
  close(): void;
}

export interface InspectorOptions extends Place {
  port?: number;
  /** A second log, to compare the first with. */
  other?: string;
  /** The session that writes the log, for as long as this process runs it. */
  controlled?(): Controlled | undefined;
}

const MOST_CONTROL_BYTES = 65_536;

const HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
};

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { ...HEADERS, "content-type": "text/plain; charset=utf-8" }).end(`${reason}\n`);
}

function sendJson(response: ServerResponse, value: unknown): void {
  response.writeHead(200, { ...HEADERS, "content-type": "application/json" }).end(JSON.stringify(value));
}

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

async function sendLog(response: ServerResponse, path: string, from: number): Promise<void> {
  // Asked first, so that a session is not called ended while its last records are still to come.
  const liveness = isLogHeld(realDisk, path) ? { [LIVE_HEADER]: "1" } : {};
  const { size } = await stat(path);
  if (!Number.isSafeInteger(from) || from < 0 || from > size) return refuse(response, 416, "The log is not that long.");
  response.writeHead(200, { ...HEADERS, ...liveness, "content-type": "application/octet-stream" });
  if (from === size) return void response.end();
  await pipeline(createReadStream(path, { start: from, end: size - 1, highWaterMark: 1 << 20 }), response);
}

async function control(request: IncomingMessage, response: ServerResponse, session?: Controlled): Promise<void> {
  if (!session) return refuse(response, 409, "Only /inspect opens a page that can pause its session, while that runs.");
  const { "content-type": type, "content-length": length } = request.headers;
  // A form on another site cannot send this type.
  const isReadable = type === "application/json" && Number(length) <= MOST_CONTROL_BYTES;
  const given: unknown = isReadable && (await json(request).catch(() => undefined));
  if (!Check(Control, given)) return refuse(response, 400, "The page may only set breakpoints, step or go on.");
  if ("step" in given) session.proceed(given);
  else session.setBreakpoints(given.breakpoints);
  response.writeHead(204, HEADERS).end();
}

/** Serves the page, the log's bytes from any offset, and the versions of its files: the page does the rest. */
export async function serveInspector(logPath: string, options: InspectorOptions): Promise<Inspector> {
  const { port = 0, other, controlled } = options;
  const token = randomBytes(24).toString("base64url");
  const served = new Set([logPath, other ?? logPath]);

  /** Beyond the logs that were named, only those of their subagents, and of theirs. */
  const mayServe = async (path: string): Promise<boolean> => {
    if (served.has(path)) return true;
    for (const parent of served) {
      if (!(await readFile(parent)).includes(`"sessionPath":${JSON.stringify(path)}`) || !headerAt(path)) continue;
      served.add(path);
      return true;
    }
    return false;
  };

  /** The store is shared, so only the versions that these logs name are served. */
  let keys = new Set<string>();
  let reading: Promise<unknown> = Promise.resolve();
  const versionOf = async (key: string): Promise<Shown> => {
    // Many are asked for at once, and one reading serves them all.
    reading = reading
      .catch(() => {})
      .then(async () => {
        if (!keys.has(key)) keys = new Set((await Promise.all([...served].map((log) => keysIn(log)))).flat());
      });
    await reading;
    return keys.has(key) ? storedVersion(options, key) : { why: "This version is not shown." };
  };

  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    // Another name for this address is how a web site would reach it. The port is free, for the sake of tunnels.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(request.headers.host ?? ""))
      return refuse(response, 403, "Wrong host.");
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    const [, given = "", resource] = pathname.split("/");
    if (!isSame(given, token)) return refuse(response, 403, "Open the whole address that reprise printed.");
    const path = searchParams.get("log") ?? logPath;
    const session = path === logPath ? controlled?.() : undefined;
    if (request.method === "POST" && resource === "control") return control(request, response, session);
    if (request.method !== "GET") return refuse(response, 405, "The inspector only reads.");
    if (!(await mayServe(path)))
      return refuse(response, 404, `${path} is no log of this session's subagents, or is gone.`);
    if (resource === "log") return sendLog(response, path, Number(searchParams.get("from")));
    if (resource === "version") return sendJson(response, await versionOf(searchParams.get("key") ?? ""));
    if (resource === "project")
      return sendJson(
        response,
        await projectAt(path, options, Number(searchParams.get("seq")), searchParams.get("path")),
      );
    if (resource !== "") return refuse(response, 404, "There is no such page.");
    const page = await pageFor({ path, other, maskedSecrets: 0, isControlled: session !== undefined });
    response.writeHead(200, { ...HEADERS, "content-type": "text/html; charset=utf-8" }).end(page);
  };

  const server = createServer((request, response) => {
    answer(request, response).catch((error) =>
      response.headersSent
        ? response.destroy()
        : refuse(response, error instanceof UserError ? 409 : 500, messageOf(error)),
    );
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    const cause = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new UserError(`The inspector cannot listen on port ${port}: ${cause}.`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    close: (): void => server.close().closeAllConnections(),
  };
}
