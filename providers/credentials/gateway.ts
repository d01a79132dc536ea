import { join } from "node:path";
import { UserError } from "../../events/common/errors.ts";
import { isRecord } from "../../events/common/json.ts";
import { isLoopback } from "../../events/common/network.ts";
import { publishedModels } from "../catalogue/bundled.ts";
import { requestJson, StatusError } from "../catalogue/json-request.ts";
import type { KnownModel } from "../catalogue/model.ts";
import type { ModelEntry } from "../catalogue/models-file.ts";
import type { ModelRegistry } from "../registry.ts";
import { checkedForHeader, type Env, resolveValue } from "./config-value.ts";
import { editLocked } from "./locked-edit.ts";
import { answered, isReference, LoginCancelled, type LoginUi } from "./login.ts";

const APIS = [
  { id: "openai-completions", label: "OpenAI Chat Completions, as most gateways do" },
  { id: "openai-responses", label: "OpenAI Responses" },
  { id: "anthropic-messages", label: "Anthropic Messages" },
];
/** A gateway's model that has the name of one of theirs is taken to be that one. */
const MAKERS = ["anthropic", "openai", "google"];
/** What the usual gateways and servers call a model's context window. */
const WINDOW_FIELDS = ["context_length", "context_window", "max_model_len", "max_input_tokens"];

type Listed = { id: string } & Record<string, unknown>;

/** The addresses that may be meant. People paste a host, a base, or the whole address of a request. */
function basesOf(typed: string): URL[] {
  const scheme = typed.includes("://")
    ? ""
    : URL.canParse(`http://${typed}`) && isLoopback(`http://${typed}`)
      ? "http://"
      : "https://";
  if (!/^https?:\/\/./i.test(scheme + typed) || !URL.canParse(scheme + typed))
    throw new UserError("That is no address. Write it like https://llm.example.com/v1");
  const url = new URL(scheme + typed);
  const path = url.pathname.replace(/(\/(chat\/completions|responses|messages|models))?\/*$/, "");
  return (/\/v\d\w*$/.test(path) ? [path] : [`${path}/v1`, path]).map((pathname) =>
    Object.assign(new URL(url), { pathname }),
  );
}

/** The first of the addresses that lists its models. A server that has no such list gives none. */
async function probe(bases: URL[], apiKey: string, env: Env, signal?: AbortSignal): Promise<[URL, Listed[]]> {
  const headers = { "anthropic-version": "2023-06-01", ...(apiKey && { "x-api-key": apiKey }) };
  for (const base of bases) {
    const { href } = Object.assign(new URL(base), { pathname: `${base.pathname.replace(/\/$/, "")}/models` });
    const { data } = await requestJson<{ data?: unknown }>(href, { apiKey, headers, env, signal }).catch((error) => {
      if (signal?.aborted) throw new LoginCancelled();
      if (!(error instanceof StatusError) || ![404, 405].includes(error.status)) throw error;
      return { data: [] };
    });
    const listed = [data].flat().filter((model): model is Listed => isRecord(model) && typeof model.id === "string");
    if (listed.length > 0) return [base, listed.filter(({ id }) => id && !/embed/i.test(id))];
  }
  return [bases[0] as URL, []];
}

function described(listed: Listed, api: string, known: readonly KnownModel[]): ModelEntry {
  const namesake = known.find(({ id }) => id === listed.id.split("/").at(-1));
  const { reasoning, input, cost, maxTokens, thinkingLevelMap, compat } = namesake ?? {};
  const told = WINDOW_FIELDS.map((field) => listed[field]).find((size) => Number.isInteger(size) && Number(size) > 0);
  const contextWindow = (told as number | undefined) ?? namesake?.contextWindow;
  return {
    ...{ id: listed.id, reasoning, input, cost, contextWindow },
    maxTokens: contextWindow && Math.min(maxTokens ?? 16_384, Math.ceil(contextWindow / 2)),
    // How a model thinks is its own. The rest of `compat` is about its maker's servers.
    ...(namesake?.api === api && {
      thinkingLevelMap,
      compat: { forceAdaptiveThinking: compat?.forceAdaptiveThinking },
    }),
  } as ModelEntry;
}

/** Asks about a gateway, writes it into `models.json` and its key into `auth.json`, and resolves with its id. */
export async function addGateway(
  registry: ModelRegistry,
  ui: LoginUi,
  { agentDir, env, address }: { agentDir: string; env: Env; address?: string },
): Promise<string> {
  const signal = ui.signal ?? new AbortController().signal;
  const ask = async (message: string, options?: { placeholder?: string; isSecret?: boolean }): Promise<string> =>
    answered(await ui.ask({ message, ...options, signal })).trim();
  const isTaken = (name: string): boolean => registry.providers().some((provider) => provider.id === name);

  const bases = basesOf(
    address ?? (await ask("Address of the gateway", { placeholder: "https://llm.example.com/v1" })),
  );
  const { host, hostname } = bases[0] as URL;
  const typedKey = await ask(`API key for ${host}, if it needs one`, { isSecret: true });
  const key = checkedForHeader(
    isReference(typedKey) ? await resolveValue(typedKey, env, "The key") : typedKey,
    "The key",
  );
  const [base, found] = await probe(bases, key, env, signal);
  const named = found.length > 0 ? "" : await ask(`${host} lists no models. Name those to use, with commas between`);
  const listed = [...found, ...named.split(/[\s,]+/).flatMap((id) => (id ? { id } : []))];
  if (listed.length === 0) throw new UserError("No model was named, so nothing was saved.");
  const api = answered(await ui.choose(`Which API does ${host} speak?`, APIS));

  const placeholder = [hostname.replace(/[^\w.-]/g, ""), host.replace(/[^\w.-]/g, "-")].find((name) => !isTaken(name));
  let id = (await ask("A name for it", { placeholder })) || placeholder || "";
  while (!/^\w[\w.-]*$/.test(id) || isTaken(id))
    id = await ask(
      isTaken(id) ? `"${id}" is taken. Choose another name` : "A name of letters, digits, dots and dashes",
    );

  if (api === "anthropic-messages") base.pathname = base.pathname.replace(/\/v1$/, "");
  const known = (await Promise.all(MAKERS.map((maker) => publishedModels(agentDir, maker)))).flat();
  const models = listed.map((model) => described(model, api, known));
  // Headers of its own, even none, say that a provider needs no key.
  const entry = { baseUrl: base.href.replace(/\/$/, ""), api, ...(!key && { headers: {} }), models };
  await editLocked<object | undefined>(
    join(agentDir, "models.json"),
    ["providers", id],
    () => undefined,
    async () => entry,
  );
  await registry.reload();
  if (key) await registry.login(id, { ...ui, ask: async (): Promise<string> => typedKey }, "api_key");
  return id;
}
