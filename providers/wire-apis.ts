import { UserError } from "../events/common/errors.ts";
import type { WireApi } from "./contract.ts";

const LOADERS: Record<string, () => Promise<WireApi>> = {
  "anthropic-messages": async () => (await import("./anthropic/api.ts")).anthropicMessages,
  "openai-completions": async () => (await import("./chat/api.ts")).chatCompletions,
  "mistral-conversations": async () => (await import("./chat/api.ts")).chatCompletions,
  "openai-responses": async () => (await import("./responses/api.ts")).responses,
  "azure-openai-responses": async () => (await import("./responses/api.ts")).responses,
  "google-generative-ai": async () => (await import("./gemini/api.ts")).gemini,
  "google-vertex": async () => (await import("./gemini/api.ts")).vertex,
  "bedrock-converse-stream": async () => (await import("./bedrock/api.ts")).bedrock,
};

export const WIRE_APIS: readonly string[] = Object.keys(LOADERS);

const loaded = new Map<string, WireApi>();

export async function loadWireApi(name: string): Promise<WireApi> {
  const known = loaded.get(name);
  if (known) return known;
  const load = Object.hasOwn(LOADERS, name) ? LOADERS[name] : undefined;
  if (!load) throw new UserError(`Unknown API "${name}". The known ones are ${WIRE_APIS.join(", ")}.`);
  const api = await load();
  loaded.set(name, api);
  return api;
}
