import { rmSync } from "node:fs";
import { isOffline } from "../../events/common/network.ts";
import type { Keyring } from "../credentials/keyring.ts";
import { endpoint } from "../wire/endpoint.ts";
import { readCached, refreshedPath, saveCached } from "./bundled.ts";
import { requestJson } from "./json-request.ts";
import { modelLike } from "./kinship.ts";
import { type KnownModel, typeOf } from "./model.ts";
import type { Provider } from "./provider.ts";

const KEPT_MS = 7 * 24 * 3_600_000;
const TIMEOUT_MS = 3000;

interface Listed {
  slug: string;
  display_name?: string;
  visibility?: string;
}

interface Saved {
  account: unknown;
  askedAt: number;
  models: Listed[];
}

const pathIn = (agentDir: string): string => refreshedPath(agentDir, "chatgpt-plan");

/** Has the account asked again when its models are next needed. */
export function forgetPlan(agentDir: string): void {
  rmSync(pathIn(agentDir), { force: true });
}

async function ask(provider: Provider, model: KnownModel, keyring: Keyring): Promise<Listed[]> {
  const access = await keyring.accessTo(provider, model);
  const url = endpoint(access.baseUrl ?? model.baseUrl, "/models").href;
  const { models = [] } = await requestJson<{ models?: Listed[] }>(url, { ...access, timeoutMs: TIMEOUT_MS });
  return models
    .filter(({ slug, visibility = "list" }) => typeof slug === "string" && visibility === "list")
    .map(({ slug, display_name }) => ({ slug, display_name }));
}

/** The models that a ChatGPT account may use, in its order. Where it cannot be asked, `known` stands in. */
export async function planModels(
  provider: Provider,
  known: KnownModel[],
  keyring: Keyring,
  agentDir: string,
): Promise<KnownModel[]> {
  const chat = known.filter((model) => typeOf(model) === "chat");
  const account = (keyring.stored().get(provider.id) as { clientId?: unknown } | undefined)?.clientId;
  const cached = readCached<Saved>(pathIn(agentDir));
  const saved = cached && cached.account === account && Array.isArray(cached.models) ? cached : undefined;
  let listed = saved?.models ?? [];
  if (chat[0] && Date.now() - (saved?.askedAt ?? 0) > KEPT_MS && !isOffline(keyring.envOf(provider.id))) {
    try {
      listed = await ask(provider, chat[0], keyring);
      await saveCached(pathIn(agentDir), { account, askedAt: Date.now(), models: listed });
    } catch {
      // The first request will meet the same obstacle, and say what it is.
    }
  }
  if (listed.length === 0) return known;
  return listed.flatMap(({ slug, display_name }) => {
    const model = chat.find(({ id }) => id === slug) ?? modelLike(chat, slug);
    return model ? [{ ...model, name: String(display_name ?? model.name) }] : [];
  });
}
