import { prefixOf } from "../../tools/mcp/names.ts";
import { asToolName } from "../../tools/names.ts";
import { matchesWildcards } from "../../tools/permissions/wildcards.ts";
import type { ToolChoice } from "../sdk/index.ts";
import type { ServerConfig } from "./config-schema.ts";

export type Exposure = "direct" | "codemode" | "deferred" | "hidden";

/** From the widest to the narrowest. */
export const EXPOSURES: readonly Exposure[] = ["direct", "codemode", "deferred", "hidden"];

function normal(exposure: ServerConfig["exposure"] = "codemode"): Exposure {
  return exposure === "codemode-deferred" ? "codemode" : exposure;
}

/** The exposure of one of a server's tools, or with no tool, the server's own. */
export function exposureOf(config: ServerConfig, tool?: string): Exposure {
  const { exposure, toolExposure = {}, includeTools = ["*"], excludeTools = [] } = config;
  const isIn = (patterns: string[]): boolean => patterns.some((pattern) => matchesWildcards(pattern, tool as string));
  if (tool !== undefined && (isIn(excludeTools) || !isIn(includeTools))) return "hidden";
  const rules = tool === undefined ? [] : Object.entries(toolExposure);
  const rule = rules.find(([key]) => key === tool) ?? rules.find(([key]) => matchesWildcards(key, tool as string));
  return normal(rule?.[1] ?? exposure);
}

/** Every exposure that a tool of this server may turn out to have. */
export function exposuresOf({ exposure, toolExposure = {} }: ServerConfig): Exposure[] {
  return [exposure, ...Object.values(toolExposure)].map(normal);
}

/** What `--tools`, `--exclude-tools` and `--no-tools` leave within reach of scripts and searches. */
export class Reach {
  /** `--tools` names all that is declared. */
  readonly isAllowlist: boolean;
  readonly #named: string[];
  readonly #excluded: string[];
  readonly #filtersMcp: boolean;

  constructor({ tools = [], excludeTools = [], noTools }: ToolChoice) {
    const removed = tools.filter((entry) => entry.startsWith("-")).map((entry) => entry.slice(1));
    const kept = tools.filter((entry) => !entry.startsWith("-"));
    this.isAllowlist = kept.some((entry) => !entry.startsWith("+"));
    this.#named = kept.map((entry) => asToolName(entry.replace(/^\+/, "")));
    this.#excluded = [...excludeTools, ...removed].map(asToolName);
    this.#filtersMcp = kept.some((entry) => entry.startsWith("mcp__")) || (noTools === true && kept.length === 0);
  }

  excludes(name: string): boolean {
    return this.#excluded.some((pattern) => matchesWildcards(pattern, name));
  }

  matches(name: string): boolean {
    return this.#named.some((pattern) => matchesWildcards(pattern, name));
  }

  namesExactly(name: string): boolean {
    return this.#named.includes(name);
  }

  admitsTool(name: string): boolean {
    return !this.excludes(name) && (!this.#filtersMcp || this.matches(name));
  }

  /** Whether `--tools` may name one of a server's tools. */
  mayMatch(server: string): boolean {
    const prefix = prefixOf(server);
    return this.#named.some((entry) => {
      const [start = "", ...rest] = entry.split("*");
      return start.startsWith(prefix) || (rest.length > 0 && prefix.startsWith(start));
    });
  }

  /** A server of which nothing is within reach is not started. */
  admitsServer(server: string): boolean {
    const excludesAll = (pattern: string): boolean =>
      pattern.endsWith("*") && matchesWildcards(pattern, prefixOf(server));
    return !this.#excluded.some(excludesAll) && (!this.#filtersMcp || this.mayMatch(server));
  }
}
