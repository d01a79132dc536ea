import { namespaceOf } from "../../tools/mcp/names.ts";
import type { Catalogue, Namespace } from "../../tools/search/catalogue.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Session } from "../sdk/index.ts";
import { exposuresOf, type Reach } from "./exposure.ts";
import type { Fleet } from "./fleet.ts";
import { namespaceFor } from "./offers.ts";
import type { Server } from "./server.ts";

/** The tools of a session that scripts and searches may reach, wherever they come from. */
export function catalogueOf({ tools: toolbox }: Session, fleet: Fleet, reach: Reach): Catalogue {
  const servers = (): Server[] =>
    fleet.enabled.filter(({ entry }) => exposuresOf(entry.config).some((exposure) => exposure !== "hidden"));
  const isReachable = ({ name, exposure, callableWhileInactive }: Tool): boolean =>
    exposure !== "model-only" &&
    !reach.excludes(name) &&
    (Boolean(exposure && callableWhileInactive) || toolbox.isActive(name));
  const tools = (): Tool[] => toolbox.all().filter(isReachable);
  return {
    tools,
    tool: (name): Tool | undefined => [toolbox.get(name)].find((tool) => tool && isReachable(tool)),
    namespaces(): Namespace[] {
      const all = [...tools().flatMap(({ namespace }) => namespace ?? []), ...servers().map(namespaceFor)];
      return [...new Map(all.map((namespace) => [namespace.name, namespace])).values()];
    },
    async awaitNamespace(name): Promise<void> {
      await servers()
        .find((server) => namespaceOf(server.name) === name && !server.listing)
        ?.ready();
    },
    async awaitAll(patiently = false): Promise<void> {
      await Promise.all(servers().map((server) => server.settled(patiently)));
    },
  };
}
