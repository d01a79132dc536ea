import { type Fault, schemaFault } from "../../events/common/config-text.ts";
import { HEADER_NAME, isLoopback } from "../../events/common/network.ts";
import { OAuthConfig, ServerConfig } from "./config-schema.ts";

const NEEDS_HTTPS = "must be an https: address, unless it is on this machine";

const isWebAddress = (url: string): boolean => URL.canParse(url) && /^https?:$/.test(new URL(url).protocol);
const isSecure = (url: string): boolean => isWebAddress(url) && (new URL(url).protocol === "https:" || isLoopback(url));
const isCallback = (url: string): boolean =>
  URL.canParse(url) && /^http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/.test(new URL(url).origin);

/** An entry that names no server of its own only adjusts another. */
export function isOverride({ command, url, type }: ServerConfig): boolean {
  return !command && !url && !type;
}

/** Each rule is what must hold, the field that it is about, and the complaint. */
function rulesFor(config: ServerConfig): [unknown, string, string][] {
  const { type, command, url, headers = {}, auth, oauth = {} } = config;
  const { callbackUrl, authServerMetadataUrl, clientMetadataUrl, clientRegistration, clientId } = oauth;
  return [
    [!command || !url, "url", "cannot stand beside a command"],
    [!type || (type === "stdio" ? command : url), "type", `needs a ${type === "stdio" ? "command" : "url"}`],
    [!url || url.includes("{") || isWebAddress(url), "url", "is not an http: or https: address"],
    [Object.keys(headers).every((name) => HEADER_NAME.test(name)), "headers", "has a name that HTTP does not allow"],
    [!auth || !url || isSecure(url), "url", `${NEEDS_HTTPS}, since it is sent a provider's credential`],
    [!callbackUrl || isCallback(callbackUrl), "oauth.callbackUrl", "must be http: on localhost, 127.0.0.1 or [::1]"],
    [!authServerMetadataUrl || isSecure(authServerMetadataUrl), "oauth.authServerMetadataUrl", NEEDS_HTTPS],
    [
      !clientMetadataUrl || /^https:\/\/[^/]+\/./.test(clientMetadataUrl),
      "oauth.clientMetadataUrl",
      "must be an https: address with a path",
    ],
    [
      clientRegistration !== "cimd" || (clientMetadataUrl && !clientId),
      "oauth.clientRegistration",
      "is cimd, which needs a clientMetadataUrl and no clientId",
    ],
  ];
}

/** The first thing that is wrong with one entry of `mcpServers`. */
export function entryFault(name: string, config: unknown): Fault | undefined {
  if (!/^[^\p{C}]{1,100}$/u.test(name))
    return { field: [], complaint: "needs a name of 1 to 100 printable characters" };
  if ((config as { type?: unknown } | null)?.type === "sse")
    return {
      field: ["type"],
      complaint: "is the old SSE transport. Use the server's Streamable HTTP address, often /mcp",
    };
  const fault = schemaFault(ServerConfig, config);
  if (fault) return fault;
  const [, field, complaint] = rulesFor(config as ServerConfig).find(([holds]) => !holds) ?? [];
  return field && complaint ? { field: field.split("."), complaint } : undefined;
}

/** Other programs keep fields of their own here, so these are no fault. They may be slips, though. */
export function unknownFieldsOf(config: ServerConfig): string[] {
  const unknown = (fields: object, known: object): string[] => Object.keys(fields).filter((name) => !(name in known));
  return [
    ...unknown(config, ServerConfig.properties),
    ...unknown(config.oauth ?? {}, OAuthConfig.properties).map((name) => `oauth.${name}`),
  ];
}
