import { UsageError } from "../../../events/common/errors.ts";
import { PERMISSION_MODES } from "../../../events/guards.ts";
import type { AgentOptions } from "../../sdk/index.ts";

const MAX_DEPTH = 5;

/** The guards of the agent whose extension started this process as `pi`. No flag lifts them. */
export function withInherited(options: AgentOptions): AgentOptions {
  const given = process.env.REPRISE_INHERITED;
  if (!given) return options;
  delete process.env.REPRISE_INHERITED;
  // A guard that starts `pi` is loaded there too, and could go on for ever.
  if (Number(process.env.REPRISE_DEPTH) > MAX_DEPTH)
    throw new UsageError(`Extensions have started pi over ${MAX_DEPTH} levels deep.`);
  const {
    ask,
    permissions,
    settings,
    extensions,
    flags,
  }: Pick<AgentOptions, "ask" | "permissions" | "settings"> & {
    extensions: string[];
    flags: [string, string | true][];
  } = JSON.parse(given);
  const hasTools = !options.noTools || options.tools !== undefined;
  return {
    ...options,
    ask: ask || options.ask,
    permissions: PERMISSION_MODES.findLast((mode) => mode === permissions || mode === options.permissions),
    withoutGuards: undefined,
    flags: new Map([...(options.flags ?? []), ...(hasTools ? flags : [])]),
    settings: { ...options.settings, ...settings },
    resources: {
      ...options.resources,
      extensions: [...(hasTools ? extensions : []), ...(options.resources?.extensions ?? [])],
    },
  };
}
