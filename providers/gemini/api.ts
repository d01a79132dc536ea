import { UserError } from "../../events/common/errors.ts";
import type { ModelRequest } from "../../events/model.ts";
import type { Access, WireApi } from "../contract.ts";
import { wireApi } from "../wire/attempt.ts";
import { baseUrlOf, endpoint, keyHeader } from "../wire/endpoint.ts";
import type { Target } from "../wire/translator.ts";
import { eventsOf, reader } from "./reader.ts";
import { body } from "./request.ts";

/** `scope` is the path that models lie under. An id such as `tunedModels/x` names its own collection. */
function streamUrl(baseUrl: string, scope: string, id: string): URL {
  const name = /^(models|tunedModels|endpoints)\//.test(id) ? id : `models/${id}`;
  const url = endpoint(baseUrl, `${scope}/${name}:streamGenerateContent`);
  url.searchParams.set("alt", "sse");
  return url;
}

function geminiTarget({ model }: ModelRequest, access: Access): Target {
  return { url: streamUrl(baseUrlOf(model, access), "", model.id), headers: keyHeader(access, "x-goog-api-key") };
}

function vertexHost(location: string): string {
  if (!/^[a-z0-9-]+$/.test(location))
    throw new UserError(`GOOGLE_CLOUD_LOCATION is "${location}". Set it to a location such as us-central1 or global.`);
  if (location === "global") return "aiplatform.googleapis.com";
  return /^(us|eu)$/.test(location)
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
}

export async function vertexTarget({ model }: ModelRequest, access: Access): Promise<Target> {
  const hasApiKey = Boolean(access.apiKey) && !access.keyKind;
  const location = (!hasApiKey && access.env.GOOGLE_CLOUD_LOCATION) || "global";
  const baseUrl = baseUrlOf(model, access).replace("{location}-aiplatform.googleapis.com", vertexHost(location));
  const version = /\/v\d+(beta\d*)?(\/|$)/.test(baseUrl) ? "" : "/v1";
  const login = access.apiKey ? undefined : await (await import("./google-login.ts")).googleLogin(access.env);
  const project = access.env.GOOGLE_CLOUD_PROJECT || access.env.GCLOUD_PROJECT || login?.project;
  const needsPlace = !hasApiKey && !baseUrl.includes("/projects/");
  if (needsPlace && !project) throw new UserError("Set GOOGLE_CLOUD_PROJECT to the project that Vertex AI should use.");
  const place = needsPlace ? `/projects/${project}/locations/${location}` : "";
  return {
    url: streamUrl(baseUrl, `${version}${place}/publishers/google`, model.id),
    headers: login?.headers ?? keyHeader(access, "x-goog-api-key"),
  };
}

export const gemini: WireApi = wireApi({ body, reader, eventsOf, target: geminiTarget });
export const vertex: WireApi = wireApi({ body, reader, eventsOf, target: vertexTarget });
