import { plainText } from "../../events/common/plain-text.ts";
import { plural } from "../../events/common/wording.ts";
import { unknownFieldsOf } from "./config-faults.ts";
import { type Exposure, exposureOf } from "./exposure.ts";
import type { Server, ServerState } from "./server.ts";

export interface ServerStatus {
  name: string;
  state: ServerState;
  transport: "stdio" | "http";
  exposure: Exposure;
  source: string;
  adjustedIn?: string;
  tools: { name: string; exposure: Exposure }[];
  error?: string;
  stderr?: string;
  unknownFields: string[];
}

export const NO_SERVERS = "No MCP server is configured. Add one with: reprise mcp add <name> -- <command>";

const BY_URGENCY: ServerState[] = ["needs sign-in", "failed", "disconnected", "connecting", "connected", "disabled"];

/** Those that need attention come first. */
export function byUrgency(servers: readonly Server[]): Server[] {
  return servers.toSorted((a, b) => BY_URGENCY.indexOf(a.state) - BY_URGENCY.indexOf(b.state));
}

export function statusOf({ name, state, entry, listing, cause, absence, stderr }: Server): ServerStatus {
  const { config, source, adjustedIn } = entry;
  return {
    name,
    state,
    transport: config.url ? "http" : "stdio",
    exposure: exposureOf(config),
    source,
    adjustedIn,
    tools: (listing?.tools ?? []).map((tool) => ({ name: tool.name, exposure: exposureOf(config, tool.name) })),
    error: cause && absence,
    stderr: (cause && stderr) || undefined,
    unknownFields: unknownFieldsOf(config),
  };
}

export function headlineOf({ name, state, tools, exposure }: ServerStatus): string {
  return `${name}: ${state}, ${tools.length > 0 || state === "connected" ? `${plural(tools.length, "tool")}, ` : ""}${exposure}`;
}

function toolListOf({ tools, exposure }: ServerStatus): string {
  const names = tools.map((tool) => (tool.exposure === exposure ? tool.name : `${tool.name} (${tool.exposure})`));
  return plainText(names.join(", ")).replace(/\s+/g, " ");
}

/** A server's state, with the details indented below. */
export function reportOf(status: ServerStatus, { withTools = false }: { withTools?: boolean } = {}): string {
  const { transport, source, adjustedIn, error, stderr, unknownFields } = status;
  const details = [
    `${transport}, from ${source}${adjustedIn ? `, adjusted in ${adjustedIn}` : ""}`,
    unknownFields.length > 0 && `These fields mean nothing to reprise: ${unknownFields.join(", ")}`,
    error,
    stderr?.replace(/^/gm, "| "),
    withTools && toolListOf(status),
  ];
  return plainText(`${headlineOf(status)}\n${details.filter(Boolean).join("\n").replace(/^/gm, "  ")}`);
}
