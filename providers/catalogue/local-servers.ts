import { messageOf, UserError } from "../../events/common/errors.ts";
import type { Env } from "../credentials/config-value.ts";
import type { Keyring } from "../credentials/keyring.ts";
import type { BuiltInProvider } from "./built-in.ts";
import { requestJson } from "./json-request.ts";
import { type Ask, DIALECTS, type Dialect, type Traits } from "./local-dialects.ts";
import { type KnownModel, plainModel } from "./model.ts";
import { type Provider, settingOf } from "./provider.ts";

const LIST_TIMEOUT_MS = 3000;
const LOAD_TIMEOUT_MS = 300_000;
/** What these servers give a model unless told otherwise. Guessing low costs a compaction; guessing high loses text. */
const SMALLEST_WINDOW = 4096;

/** Where the server is looked for: the address that the user gave, else its usual ones. */
export function rootsOf(provider: Provider, env: Env): string[] {
  const { urlVariable, urls } = (provider.builtIn as Required<BuiltInProvider>).local;
  const given = settingOf(provider, "baseUrl") ?? env[urlVariable]?.trim();
  if (!given) return urls;
  // As in OLLAMA_HOST, the scheme, the host and the port may each be left out.
  const hasScheme = given.includes("://");
  const address = hasScheme ? given : `http://${given.replace(/^:/, "127.0.0.1:")}`;
  if (!/^https?:/.test(address) || !URL.canParse(address))
    throw new UserError(`${urlVariable} must be an address such as ${urls[0]}.`);
  const url = new URL(address);
  if (!hasScheme && !/:\d+(\/|$)/.test(given)) url.port = new URL(urls[0] as string).port;
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  return [url.href.replace(/(\/v1)?\/*$/, "")];
}

export async function discover(provider: Provider, keyring: Keyring): Promise<KnownModel[]> {
  const failures: string[] = [];
  for (const root of rootsOf(provider, keyring.envOf(provider.id))) {
    const blank = plainModel(provider.id, "", "openai-completions", `${root}/v1`);
    try {
      const listed = await dialectOf(provider).list(await asker(provider, blank, keyring, LIST_TIMEOUT_MS));
      return listed.map((traits) => described({ ...blank, name: traits.id }, traits));
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  const advice = `Is ${provider.name} running? If it is elsewhere, set ${provider.builtIn?.local?.urlVariable}.`;
  throw new UserError([...failures, advice].join("\n"));
}

export async function inspect(provider: Provider, model: KnownModel, keyring: Keyring): Promise<KnownModel> {
  const traits = await dialectOf(provider).inspect(await asker(provider, model, keyring, LOAD_TIMEOUT_MS), model.id);
  return described(model, { ...traits, contextWindow: traits.contextWindow || model.contextWindow });
}

function described(model: KnownModel, traits: Traits): KnownModel {
  const contextWindow = traits.contextWindow || SMALLEST_WINDOW;
  const maxTokens = Math.min(32_768, Math.floor(contextWindow / 2));
  return { ...model, ...traits, contextWindow, maxTokens, isCostKnown: true };
}

function dialectOf(provider: Provider): Dialect {
  return DIALECTS[provider.id] as Dialect;
}

async function asker(provider: Provider, model: KnownModel, keyring: Keyring, timeoutMs: number): Promise<Ask> {
  const access = await keyring.accessTo(provider, model);
  const root = (access.baseUrl as string).replace(/\/v1$/, "");
  return (path, body) => requestJson(root + path, { ...access, body, timeoutMs });
}
