import type { TSchema } from "@sinclair/typebox";
import type { ToolSpec } from "../../events/model.ts";
import { unlessAborted } from "../../tools/mcp/abortable.ts";
import { namespaceOf, ownerOf, toolNamesOf } from "../../tools/mcp/names.ts";
import { createResourceTools } from "../../tools/mcp/resources.ts";
import { declarationFault } from "../../tools/mcp/schema.ts";
import { createMcpTool } from "../../tools/mcp/tool.ts";
import type { Namespace } from "../../tools/search/catalogue.ts";
import type { Tool } from "../../tools/tool.ts";
import { clipLine } from "../../tools/truncate.ts";
import { EXPOSURES, exposureOf } from "./exposure.ts";
import type { Fleet } from "./fleet.ts";
import type { Server } from "./server.ts";

interface Offer {
  tools: Tool[];
  problems: string[];
}

const MAX_SUMMARY_LENGTH = 200;

export function namespaceFor({ name, entry, listing, absence }: Server): Namespace {
  const firstLine = /[^#\s].*/.exec(listing?.instructions ?? "")?.[0];
  return {
    name: namespaceOf(name),
    aliases: [name],
    description: entry.config.description ?? (firstLine && clipLine(firstLine, MAX_SUMMARY_LENGTH)),
    instructions: listing?.instructions,
    absence: listing ? undefined : absence,
  };
}

function offerOf(server: Server, serverNames: readonly string[]): Offer {
  const listed = server.listing?.tools ?? [];
  const names = toolNamesOf(
    server.name,
    listed.map(({ name }) => name),
    serverNames,
  );
  const namespace = namespaceFor(server);
  const problems: string[] = [];
  const tools = listed.flatMap((item, at): Tool[] => {
    const exposure = exposureOf(server.entry.config, item.name);
    if (exposure === "hidden") return [];
    const tool = createMcpTool(names[at] as string, item, server);
    const fault = exposure === "direct" && declarationFault(tool.parameters);
    if (fault) problems.push(`Only codemode scripts can call ${tool.name}, since ${fault}.`);
    return [{ ...tool, namespace, exposure: fault ? "codemode" : exposure }];
  });
  return { tools, problems };
}

/** The tools that a fleet's servers give a session. */
export class Offers {
  readonly #fleet: Fleet;
  readonly #kept = new WeakMap<Server, Offer & { listing: unknown; entry: unknown }>();
  readonly #resourceTools: Tool[];

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    this.#resourceTools = createResourceTools(async (name) => {
      const visible = this.#visible();
      const named = visible.find((server) => server.name === name);
      await (named ? named.ready() : Promise.all(visible.map((server) => server.settled(false))));
      if (named?.absence) throw new Error(named.absence);
      return visible.filter(({ listing }) => listing?.hasResources);
    });
  }

  get problems(): string[] {
    return this.#fleet.enabled.flatMap((server) => this.#of(server).problems);
  }

  /** Tools in `declared` stay while their server is away, so that the requests of a resumed session start as before. */
  tools(declared: readonly ToolSpec[]): Tool[] {
    const own = this.#fleet.enabled.flatMap((server) =>
      server.listing ? this.#of(server).tools : this.#standIns(server, declared),
    );
    return [...own, ...this.#resourceToolsFor(declared)];
  }

  #serverNames(): string[] {
    return this.#fleet.servers.map(({ name }) => name);
  }

  #visible(): Server[] {
    return this.#fleet.enabled.filter(({ entry }) => exposureOf(entry.config) !== "hidden");
  }

  #of(server: Server): Offer {
    const { listing, entry } = server;
    const kept = this.#kept.get(server);
    if (kept && kept.listing === listing && kept.entry === entry) return kept;
    const offer = { ...offerOf(server, this.#serverNames()), listing, entry };
    this.#kept.set(server, offer);
    return offer;
  }

  #standIns(server: Server, declared: readonly ToolSpec[]): Tool[] {
    const { config } = server.entry;
    if (exposureOf(config) === "hidden" && !config.toolExposure) return [];
    return declared
      .filter(({ name }) => ownerOf(name, this.#serverNames()) === server.name)
      .map(({ name, description, parameters }) => ({
        name,
        description,
        parameters: parameters as TSchema,
        exposure: "deferred",
        callableWhileInactive: true,
        namespace: namespaceFor(server),
        execute: async (args, context) => {
          await unlessAborted(server.ready(), context.signal);
          const tool = this.#of(server).tools.find((other) => other.name === name);
          if (!tool) throw new Error(server.absence ?? `The MCP server ${server.name} no longer offers this tool.`);
          return tool.execute(args, context);
        },
      }));
  }

  #resourceToolsFor(declared: readonly ToolSpec[]): Tool[] {
    const visible = this.#visible();
    const exposures = visible
      .filter(({ listing }) => listing?.hasResources)
      .map(({ entry }) => exposureOf(entry.config));
    const exposure = EXPOSURES.find((widest) => exposures.includes(widest)) as Tool["exposure"];
    const mayCome = ({ name }: Tool): boolean =>
      visible.some(({ listing }) => !listing) && declared.some((tool) => tool.name === name);
    return this.#resourceTools
      .filter((tool) => exposure || mayCome(tool))
      .map((tool) => ({ ...tool, exposure: exposure ?? "deferred" }));
  }
}
