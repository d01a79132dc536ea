import { scriptNameOf, signatureOf } from "../../tools/codemode/signatures.ts";
import { namespaceOf } from "../../tools/mcp/names.ts";
import type { Catalogue } from "../../tools/search/catalogue.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Settings, Toolbox } from "../sdk/index.ts";
import { exposuresOf } from "./exposure.ts";
import type { Server } from "./server.ts";

const CHARS_PER_TOKEN = 4;

const isFromServer = ({ name }: Tool): boolean => /^mcp__|^(list|read)_mcp_resource/.test(name);
const isIndirect = (exposure?: string): boolean => exposure === "codemode" || exposure === "deferred";

function namespaceLines(servers: readonly Server[], tools: readonly Tool[]): string[] {
  const fromServers = servers
    .filter(({ entry }) => exposuresOf(entry.config).some(isIndirect))
    .map(({ name, entry }) => ({ name: namespaceOf(name), description: entry.config.description }));
  const others = tools.flatMap(({ namespace, exposure }) => (isIndirect(exposure) && namespace) || []);
  return [
    ...new Set(
      [...fromServers, ...others].map(({ name, description }) => `- ${name}${description ? `: ${description}` : ""}`),
    ),
  ];
}

function scriptLines(
  toolbox: Toolbox,
  tools: readonly Tool[],
  { inlineBudget = 0 }: NonNullable<Settings["codemode"]>,
): string[] {
  const declared = new Set(toolbox.declared());
  const undeclared = tools.filter((tool) => !declared.has(tool) && tool.exposure !== "deferred");
  let budget = inlineBudget * CHARS_PER_TOKEN;
  const lines = undeclared.map((tool) => {
    const signature = signatureOf(tool);
    if (toolbox.isActive(tool.name)) return signature;
    budget -= signature.length;
    return budget >= 0 ? signature : `tools.${scriptNameOf(tool)}`;
  });
  return lines.length > 0 ? ["These tools are called from codemode scripts only:", ...lines] : [];
}

/**
 * What the system prompt says of the tools that are not declared. Nothing in it depends on whether or when a server
 * has connected, so a provider's cache of it holds.
 */
export function promptSectionOf(
  toolbox: Toolbox,
  catalogue: Catalogue,
  servers: readonly Server[],
  settings: Settings,
): string {
  const hasScripts = toolbox.isActive("codemode");
  const ways = [
    ...(hasScripts ? ["look them up with api() and call them in codemode scripts"] : []),
    ...(toolbox.isActive("tool_search") ? ["load them with tool_search"] : []),
  ];
  if (ways.length === 0) return "";
  const tools = catalogue.tools().filter((tool) => !isFromServer(tool));
  const namespaces = namespaceLines(servers, tools);
  return [
    ...(namespaces.length > 0
      ? [`These namespaces have more tools. To use them, ${ways.join(", or ")}.`, ...namespaces]
      : []),
    ...(hasScripts ? scriptLines(toolbox, tools, settings.codemode ?? {}) : []),
  ].join("\n");
}
