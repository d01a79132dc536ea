import { appendFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { plainText } from "../../events/common/plain-text.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import { clipLine } from "../../tools/truncate.ts";
import type { McpHost } from "./host.ts";
import type { LinkOptions } from "./link.ts";

const MAX_LOG_BYTES = 5 * 1024 * 1024;
const MAX_LINE_LENGTH = 10_000;
const MAX_LINES_A_SECOND = 200;

/** Appends what a server logs to `mcp.log`. */
export function logOf(server: string, { agentDir, models }: McpHost): LinkOptions["onLog"] {
  const path = join(agentDir, "mcp.log");
  const rate = { second: 0, lines: 0 };
  return ({ level, logger, data }) => {
    const second = Math.floor(Date.now() / 1000);
    Object.assign(rate, { second, lines: second === rate.second ? rate.lines + 1 : 1 });
    if (rate.lines > MAX_LINES_A_SECOND) return;
    const message = typeof data === "string" ? data : JSON.stringify(data);
    const line = maskSecrets(`[${server}] ${level}${logger ? ` ${logger}` : ""}: ${message}`, models.secrets());
    const inert = plainText(clipLine(line, MAX_LINE_LENGTH)).replaceAll("\n", "\n  ");
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.1`);
      appendFileSync(path, `${new Date().toISOString()} ${inert}\n`, { mode: 0o600 });
    } catch {
      // A log that cannot be written is no reason to fail a call.
    }
  };
}
