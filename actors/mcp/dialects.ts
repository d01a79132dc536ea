import { type Fields, isRecord } from "../../events/common/json.ts";

/** Where agents keep their servers: most in the first, then VS Code, Zed, Codex, Amp and OpenCode. */
const HOMES = [
  ["mcpServers"],
  ["servers"],
  ["context_servers"],
  ["mcp_servers"],
  ["amp.mcpServers"],
  ["mcp", "servers"],
];
/** These hold other things too, so there only what looks like a server is one. */
const SHARED_HOMES = [["mcp"], []];

const OWN_NAMES: Fields = {
  environment: "env",
  httpUrl: "url",
  serverUrl: "url",
  baseUrl: "url",
  http_headers: "headers",
  transport: "type",
  transportType: "type",
  isActive: "enabled",
  tools: "includeTools",
  enabled_tools: "includeTools",
  disabledTools: "excludeTools",
  disabled_tools: "excludeTools",
};
const OWN_TYPES: Fields = { local: "stdio", remote: "http", streamableHttp: "http", streamable_http: "http" };

export interface WrittenServer {
  name: string;
  /** The way to it from the top of the file. */
  place: string[];
  written: unknown;
  /** A list elsewhere in the file switches it off. */
  isListedOff: boolean;
}

/** The servers of a file, whichever agent it was written for. */
export function serversIn(file: Fields): WrittenServer[] {
  const within = (home: string[]): [string[], unknown][] => {
    const servers = home.reduce<unknown>((value, step) => (value as Fields | undefined)?.[step], file);
    return Object.entries(isRecord(servers) ? servers : {}).map(([name, written]) => [[...home, name], written]);
  };
  const isServer = ([, written]: [string[], unknown]): boolean =>
    isRecord(written) && ["command", "url"].some((field) => field in renamed(written));
  const { allowed, excluded } = isRecord(file.mcp) ? file.mcp : ({} as Fields);
  const off = [excluded, file.disabledMcpServers, file.disabledMcpjsonServers].flat();
  return [...HOMES.flatMap(within), ...SHARED_HOMES.flatMap(within).filter(isServer)].map(([place, written]) => {
    const name = place.at(-1) as string;
    return {
      name,
      place,
      written,
      isListedOff: off.includes(name) || (Array.isArray(allowed) && !allowed.includes(name)),
    };
  });
}

function renamed(written: Fields): Fields {
  const ownName = (name: string): string =>
    Object.hasOwn(OWN_NAMES, name) && !(String(OWN_NAMES[name]) in written) ? String(OWN_NAMES[name]) : name;
  return Object.fromEntries(Object.entries(written).map(([name, value]) => [ownName(name), value]));
}

const asText = (value: unknown): unknown => (/number|boolean/.test(typeof value) ? String(value) : value);

/** Gemini CLI and OpenCode count in milliseconds. Nobody means 5,000 seconds. */
function inSeconds(timeout: unknown): unknown {
  if (isRecord(timeout)) return typeof timeout.request === "number" ? timeout.request / 1000 : undefined;
  const isMilliseconds = typeof timeout === "number" && timeout >= 5000 && (timeout % 500 === 0 || timeout > 86_400);
  return isMilliseconds ? timeout / 1000 : timeout;
}

/** An entry in reprise's own words. What fits no known form is left for the schema to refuse. */
export function inOwnForm(written: unknown): unknown {
  if (!isRecord(written)) return written;
  const { disabled, ...config } = renamed(written);
  const { command, args = [], type, oauth } = config;
  if (Array.isArray(command)) Object.assign(config, { command: command[0], args: command.slice(1).concat(args) });
  if (isRecord(command)) Object.assign(config, { command: command.path, args: command.args, env: command.env });
  if (Array.isArray(config.args)) config.args = config.args.map(asText);
  for (const group of ["env", "headers"]) {
    const values = config[group];
    if (isRecord(values))
      config[group] = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, asText(value)]));
  }
  if (disabled !== undefined) config.enabled = disabled === false && (config.enabled ?? true);
  if (isRecord(oauth) && Array.isArray(oauth.scopes)) config.oauth = { scope: oauth.scopes.join(" "), ...oauth };
  if (oauth === false) config.oauth = undefined;
  config.type = OWN_TYPES[String(type)] ?? type;
  config.timeout = inSeconds(config.timeout);
  const isSaid = ([name, value]: [string, unknown]): boolean =>
    value !== undefined && (value !== null || name === "enabled");
  return Object.fromEntries(Object.entries(config).filter(isSaid));
}
