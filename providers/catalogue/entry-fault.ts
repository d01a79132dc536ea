import type { Fault } from "../../events/common/config-text.ts";
import { HEADER_NAME } from "../../events/common/network.ts";
import { typeOf } from "./model.ts";
import { ModelEntry, ProviderEntry } from "./models-file.ts";

const CLASSIFIER_APIS = [
  "typesafe-system-one",
  "cloudflare-workers-ai-system-one",
  "openai-decisions",
  "llama-cpp-classify",
];

/** What is wrong with a provider's entry beyond its shape. With `inherits`, its models may leave out their API and address. */
export function entryFault(entry: ProviderEntry, inherits: boolean): Fault | undefined {
  const models = (entry.models ?? []).flatMap((model, index) =>
    within(["models", String(index)], fieldFault(model, ModelEntry.properties) ?? servingFault(model, entry, inherits)),
  );
  const overrides = (["modelOverrides", "classifierModelOverrides"] as const).flatMap((kind) =>
    Object.entries(entry[kind] ?? {}).flatMap(([id, override]) =>
      within([kind, id], fieldFault(override, ModelEntry.properties)),
    ),
  );
  return fieldFault(entry, ProviderEntry.properties) ?? models[0] ?? overrides[0];
}

function within(path: string[], fault: Fault | undefined): Fault[] {
  return fault ? [{ ...fault, field: [...path, ...fault.field] }] : [];
}

/** An unknown field may be one of Pi's, but `baseURL` passed over in silence would send requests to the wrong host. */
function fieldFault(part: { baseUrl?: string; headers?: object }, known: object): Fault | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/[_-]|s$/g, "");
  for (const name of Object.keys(part).filter((other) => !Object.hasOwn(known, other))) {
    const meant = Object.keys(known).find((other) => bare(other) === bare(name));
    if (meant) return { field: [name], complaint: `is not a known field; write "${meant}"` };
  }
  if (part.baseUrl && !(/^https?:\/\//i.test(part.baseUrl) && URL.canParse(part.baseUrl)))
    return { field: ["baseUrl"], complaint: 'must be an address that starts with "http://" or "https://"' };
  const header = Object.keys(part.headers ?? {}).find((name) => !HEADER_NAME.test(name));
  return header === undefined ? undefined : { field: ["headers", header], complaint: "is not a header name" };
}

function servingFault(model: ModelEntry, entry: ProviderEntry, inherits: boolean): Fault | undefined {
  const isChat = typeOf(model) === "chat";
  const api = model.api ?? (isChat ? entry.api : undefined);
  if (isChat && api && CLASSIFIER_APIS.includes(api))
    return { field: ["type"], complaint: `must be "classifier" for the API ${api}` };
  if (inherits) return undefined;
  const missing = "is missing; set it on the model or on its provider";
  if (!api)
    return { field: ["api"], complaint: isChat ? `${missing}, for example to "openai-completions"` : "is missing" };
  return model.baseUrl || entry.baseUrl ? undefined : { field: ["baseUrl"], complaint: missing };
}
