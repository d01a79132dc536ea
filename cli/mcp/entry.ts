import type { ServerConfig } from "../../actors/mcp/index.ts";
import { UsageError } from "../../events/common/errors.ts";

const text = { type: "string" } as const;

/** The options of `reprise mcp add`. */
export const ENTRY_OPTIONS = {
  env: { type: "string", multiple: true, short: "e" },
  cwd: text,
  url: text,
  header: { type: "string", multiple: true, short: "H" },
  "bearer-token-env-var": text,
  "oauth-client-id": text,
  "oauth-client-secret": text,
  "oauth-client-name": text,
  "oauth-client-registration": text,
  "oauth-client-metadata-url": text,
  "oauth-callback-port": text,
  exposure: text,
  description: text,
} as const;

type Option = keyof typeof ENTRY_OPTIONS;
type Values = { [Name in Option]?: Name extends "env" | "header" ? string[] : string };

function pairsOf(option: string, pairs: string[] = []): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value] = /^([^=:\s]+)(?:=|: *)(.*)$/s.exec(pair) ?? [];
      if (!name) throw new UsageError(`--${option} takes NAME=VALUE.`);
      return [name, value];
    }),
  ) as Record<string, string>;
}

/** Leaves out the fields that say nothing. */
function filled(fields: object): object {
  const isEmpty = (value: unknown): boolean =>
    value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}

export function entryOf(values: Values, [command, ...args]: string[]): ServerConfig {
  const { url, cwd, exposure, description, "bearer-token-env-var": variable, "oauth-callback-port": port } = values;
  if (Boolean(command) === Boolean(url)) throw new UsageError("Give either --url <url>, or a command after --.");
  const foreign = Object.keys(values).find((name) => (url ? /^(env|cwd)$/ : /^(header|bearer-|oauth-)/).test(name));
  if (foreign) throw new UsageError(`--${foreign} is for a server with ${url ? "a command" : "--url"}.`);
  if (variable !== undefined && !/^[A-Za-z_]\w*$/.test(variable))
    throw new UsageError("--bearer-token-env-var takes the name of a variable, such as DOCS_TOKEN.");
  const oauth = filled({
    clientId: values["oauth-client-id"],
    clientSecret: values["oauth-client-secret"],
    clientName: values["oauth-client-name"],
    clientRegistration: values["oauth-client-registration"],
    clientMetadataUrl: values["oauth-client-metadata-url"],
    callbackPort: port && (Number(port) || port),
  });
  const headers = { ...pairsOf("header", values.header), ...(variable && { Authorization: `Bearer \${${variable}}` }) };
  return filled({ command, args, env: pairsOf("env", values.env), cwd, url, headers, oauth, exposure, description });
}
