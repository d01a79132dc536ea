import * as Type from "@sinclair/typebox";
import { messageOf } from "../../events/common/errors.ts";
import type { Fields } from "../../events/common/json.ts";
import { asContent } from "../../events/content.ts";
import { defineTool, type Tool } from "../tool.ts";
import { limitedResult, recordsIn, resourceContent, stringIn } from "./result.ts";
import type { CallOptions, McpOperations } from "./tool.ts";

/** The servers that offer resources. With a name, that server alone is waited for. */
export type ResourceServers = (name?: string) => Promise<McpOperations[]>;

interface Listing {
  method: string;
  field: string;
}

const MAX_PAGES = 1000;

/** Every page of a list. A server that gives a cursor twice has no more to say. */
export async function allPages(page: (params: Fields) => Promise<Fields>, field: string): Promise<Fields[]> {
  const pages: Fields[][] = [];
  const seen = new Set<string | undefined>();
  for (let cursor: string | undefined; !seen.has(cursor); ) {
    if (seen.add(cursor).size > MAX_PAGES) throw new Error(`its list has more than ${MAX_PAGES} pages`);
    const reply = await page({ cursor });
    pages.push(recordsIn(reply[field]));
    cursor = stringIn(reply.nextCursor) || undefined;
  }
  return pages.flat();
}

/** Leaves out icons, and the pages of MCP Apps, which reprise cannot show. */
function shown(server: string, resources: Fields[]): Fields[] {
  return resources
    .filter(({ uri, uriTemplate, mimeType }) => !/^ui:\/\/|profile=mcp-app/.test(`${uri ?? uriTemplate} ${mimeType}`))
    .map(({ icons: _icons, _meta, ...resource }) => ({ server, ...resource }));
}

async function serverNamed(servers: ResourceServers, name: string): Promise<McpOperations> {
  const all = await servers(name);
  const server = all.find((other) => other.name === name);
  if (server) return server;
  const names = all.map((other) => other.name).join(", ") || "none";
  throw new Error(`No server named "${name}" offers resources. Those that do: ${names}.`);
}

async function listAll(servers: McpOperations[], { method, field }: Listing, options: CallOptions): Promise<Fields> {
  const errors: string[] = [];
  const lists = servers.map((server) =>
    allPages((params) => server.read(method, params, options), field).then(
      (resources) => shown(server.name, resources),
      (error) => void errors.push(messageOf(error)),
    ),
  );
  const resources = (await Promise.all(lists)).flatMap((list) => list ?? []);
  return { [field]: resources, ...(errors.length > 0 && { errors }) };
}

function listTool(name: string, what: string, listing: Listing, servers: ResourceServers): Tool {
  const { method, field } = listing;
  return defineTool({
    name,
    description: `List ${what}: one page of one server's, or with no server, all of every server's.`,
    parameters: Type.Object({
      server: Type.Optional(Type.String()),
      cursor: Type.Optional(Type.String({ description: "The nextCursor of the page before" })),
    }),
    outputSchema: Type.Object({ [field]: Type.Array(Type.Object({})), nextCursor: Type.Optional(Type.String()) }),
    callableWhileInactive: true,
    subjects: () => ({ effect: "looks" }),
    async execute({ server, cursor }, { signal, model }) {
      if (cursor && !server) throw new Error("A cursor needs the server that gave it.");
      const page = server && (await (await serverNamed(servers, server)).read(method, { cursor }, { signal }));
      const list = page
        ? { server, [field]: shown(server, recordsIn(page[field])), nextCursor: page.nextCursor }
        : await listAll(await servers(), listing, { signal });
      return limitedResult(asContent(JSON.stringify(list)), list, model);
    },
  });
}

export function createResourceTools(servers: ResourceServers): Tool[] {
  const templates = { method: "resources/templates/list", field: "resourceTemplates" };
  return [
    listTool(
      "list_mcp_resources",
      "the resources of MCP servers",
      { method: "resources/list", field: "resources" },
      servers,
    ),
    listTool("list_mcp_resource_templates", "URI templates for further MCP resources", templates, servers),
    defineTool({
      name: "read_mcp_resource",
      description: "Read a resource of an MCP server.",
      parameters: Type.Object({ server: Type.String(), uri: Type.String() }),
      outputSchema: Type.Object({
        contents: Type.Array(Type.Partial(Type.Object({ text: Type.String(), blob: Type.String() }))),
      }),
      callableWhileInactive: true,
      subjects: ({ uri }) => ({ reads: uri.startsWith("file://") ? [uri] : undefined, effect: "looks" }),
      async execute({ server, uri }, { signal, model }) {
        const reply = await (await serverNamed(servers, server)).read("resources/read", { uri }, { signal });
        const contents = recordsIn(reply.contents);
        return limitedResult(contents.flatMap(resourceContent), { server, uri, contents }, model);
      },
    }),
  ];
}
