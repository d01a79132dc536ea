import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { headerAt } from "../../actors/kernel/index.ts";
import { codeOf, messageOf, UserError } from "../../events/common/errors.ts";
import { pageFor } from "./html.ts";

export interface Inspector {
  /** Whoever has it can read the session. */
  url: string;
  close(): void;
}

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

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

async function sendLog(response: ServerResponse, path: string, from: number): Promise<void> {
  const { size } = await stat(path);
  if (!Number.isSafeInteger(from) || from < 0 || from > size) return refuse(response, 416, "The log is not that long.");
  response.writeHead(200, { ...HEADERS, "content-type": "application/octet-stream" });
  if (from === size) return void response.end();
  await pipeline(createReadStream(path, { start: from, end: size - 1, highWaterMark: 1 << 20 }), response);
}

/** Serves the page, and the log's bytes from any offset: the page does the rest. */
export async function serveInspector(logPath: string, port: number = 0): Promise<Inspector> {
  const token = randomBytes(24).toString("base64url");
  const served = new Set([logPath]);

  /** Beyond the first log, only the logs of its subagents, and of theirs. */
  const mayServe = async (path: string): Promise<boolean> => {
    if (served.has(path)) return true;
    for (const parent of served) {
      if (!(await readFile(parent)).includes(`"sessionPath":${JSON.stringify(path)}`) || !headerAt(path)) continue;
      served.add(path);
      return true;
    }
    return false;
  };

  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    // Another name for this address is how a web site would reach it. The port is free, for the sake of tunnels.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(request.headers.host ?? ""))
      return refuse(response, 403, "Wrong host.");
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    const [, given = "", resource] = pathname.split("/");
    if (!isSame(given, token)) return refuse(response, 403, "Open the whole address that reprise printed.");
    if (request.method !== "GET") return refuse(response, 405, "The inspector only reads.");
    const path = searchParams.get("log") ?? logPath;
    if (!(await mayServe(path)))
      return refuse(response, 404, `${path} is no log of this session's subagents, or is gone.`);
    if (resource === "log") return sendLog(response, path, Number(searchParams.get("from")));
    if (resource !== "") return refuse(response, 404, "There is no such page.");
    const page = await pageFor(path);
    response.writeHead(200, { ...HEADERS, "content-type": "text/html; charset=utf-8" }).end(page);
  };

  const server = createServer((request, response) => {
    answer(request, response).catch((error) =>
      response.headersSent ? response.destroy() : refuse(response, 500, messageOf(error)),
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
