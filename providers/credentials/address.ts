import { UserError } from "../../events/common/errors.ts";
import type { KnownModel } from "../catalogue/model.ts";
import type { Env } from "./config-value.ts";

const AZURE_HOST = /\.(openai|cognitiveservices|ai)\.azure\.com$/;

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
  const address = env.AZURE_OPENAI_BASE_URL?.trim() || (resource ? `https://${resource}.openai.azure.com` : configured);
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
