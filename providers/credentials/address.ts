import { UserError } from "../../events/common/errors.ts";
import type { KnownModel } from "../catalogue/model.ts";
import type { Provider } from "../catalogue/provider.ts";
import type { Env } from "./config-value.ts";

const AZURE_HOST = /\.(openai|cognitiveservices|ai)\.azure\.com$/;

/**
 * The variables by which vendors' own SDKs are sent elsewhere, with the hosts that they use otherwise. `path` is what
 * such an SDK adds to the address.
 */
const SDK_ADDRESSES: Record<string, { variable: string; usual: RegExp; path?: string }> = {
  anthropic: { variable: "ANTHROPIC_BASE_URL", usual: /^api\.anthropic\.com$/ },
  openai: { variable: "OPENAI_BASE_URL", usual: /^api\.openai\.com$/ },
  google: { variable: "GOOGLE_GEMINI_BASE_URL", usual: /^generativelanguage\.googleapis\.com$/, path: "/v1beta" },
  "google-vertex": { variable: "GOOGLE_VERTEX_BASE_URL", usual: /^aiplatform\.googleapis\.com$/ },
  groq: { variable: "GROQ_BASE_URL", usual: /^api\.groq\.com$/, path: "/openai/v1" },
  cerebras: { variable: "CEREBRAS_BASE_URL", usual: /^api\.cerebras\.ai$/, path: "/v1" },
  together: { variable: "TOGETHER_BASE_URL", usual: /^api\.together\.(ai|xyz)$/ },
  fireworks: { variable: "FIREWORKS_BASE_URL", usual: /^api\.fireworks\.ai$/, path: "/v1" },
  openrouter: { variable: "OPENROUTER_BASE_URL", usual: /^openrouter\.ai$/, path: "/v1" },
};

export const ADDRESS_VARIABLES: readonly string[] = Object.values(SDK_ADDRESSES).map(({ variable }) => variable);

export interface Gateway {
  variable: string;
  url: string;
}

/** The host that the environment puts in the vendor's place. The environment's key is for that host alone. */
export function gatewayOf({ id }: Provider, env: Env): Gateway | undefined {
  const known = Object.hasOwn(SDK_ADDRESSES, id) ? SDK_ADDRESSES[id] : undefined;
  const address = known && env[known.variable]?.trim();
  if (!address) return undefined;
  const { variable, usual, path = "" } = known;
  const url = /^https?:\/\//.test(address) ? URL.parse(address) : null;
  // What is no address is passed on, to be refused when it is used. The key must not go to the vendor instead.
  if (!url) return { variable, url: address };
  if (usual.test(url.host)) return undefined;
  const root = url.pathname.replace(/\/+$/, "");
  // People write the address both with and without the version.
  const hasVersion = /\/v\d\w*$/.test(root);
  url.pathname = id === "anthropic" ? root.replace(/\/v1$/, "") : hasVersion ? root : root + path;
  return { variable, url: url.href.replace(/\/$/, "") };
}

/** Where requests for a model go, with the user's account filled in. */
export function addressOf({ provider, baseUrl }: KnownModel, env: Env): string {
  if (provider === "azure") return azureAddress(baseUrl, env);
  return baseUrl.replace(/\{([A-Z][A-Z0-9_]*)\}/g, (_match, name: string) => {
    const value = env[name]?.trim();
    if (!value) throw new UserError(`The provider ${provider} needs the environment variable ${name}.`);
    return encodeURIComponent(value);
  });
}

function azureAddress(configured: string, env: Env): string {
  const resource = env.AZURE_OPENAI_RESOURCE_NAME?.trim();
  const fallback = /^https?:/.test(configured) ? configured : (env.AZURE_OPENAI_ENDPOINT?.trim() ?? "");
  const address = env.AZURE_OPENAI_BASE_URL?.trim() || (resource ? `https://${resource}.openai.azure.com` : fallback);
  if (!/^https?:/.test(address) || !URL.canParse(address))
    throw new UserError(
      "The provider azure needs AZURE_OPENAI_BASE_URL (such as https://NAME.openai.azure.com) or AZURE_OPENAI_RESOURCE_NAME.",
    );
  const url = new URL(address);
  const isResourceRoot = AZURE_HOST.test(url.hostname) && /^(\/openai(\/v1(\/responses)?)?)?\/?$/.test(url.pathname);
  return isResourceRoot ? `${url.origin}/openai/v1` : address;
}

export function originOf(address: string): string {
  return new URL(address).origin;
}
