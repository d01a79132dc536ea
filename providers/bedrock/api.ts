import type { ModelRequest } from "../../events/model.ts";
import type { Access, WireApi } from "../contract.ts";
import { wireApi } from "../wire/attempt.ts";
import { baseUrlOf, endpoint, keyHeader } from "../wire/endpoint.ts";
import type { Target } from "../wire/translator.ts";
import { awsFramer } from "./frames.ts";
import { reader } from "./reader.ts";
import { configuredRegion, DEFAULT_REGION } from "./regions.ts";
import { body } from "./request.ts";

const STANDARD_URL = /^https:\/\/bedrock-runtime\.[a-z0-9-]+\.amazonaws\.com\/?$/;

/** An ARN's region wins. The catalogue's two addresses are only defaults, but any other names the region. */
async function regionOf(id: string, baseUrl: string, access: Access): Promise<string> {
  const inArn = /^arn:[\w-]+:bedrock:([a-z0-9-]+):/.exec(id)?.[1];
  if (inArn) return inArn;
  const inUrl = /bedrock-runtime(?:-fips)?\.([a-z0-9-]+)\./.exec(baseUrl)?.[1];
  const configured = await configuredRegion(access);
  const isDefault = inUrl === DEFAULT_REGION || (inUrl === "eu-central-1" && configured?.startsWith("eu-"));
  return (isDefault && STANDARD_URL.test(baseUrl) ? configured : undefined) ?? inUrl ?? configured ?? DEFAULT_REGION;
}

export async function target({ model }: ModelRequest, access: Access): Promise<Target> {
  const { env } = access;
  const given = baseUrlOf(model, access);
  const region = await regionOf(model.id, given, access);
  const isIgnored = env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS?.toLowerCase() === "true";
  const configured = !isIgnored && (env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME || env.AWS_ENDPOINT_URL);
  const regional = configured || `https://bedrock-runtime.${region}.amazonaws.com`;
  const url = endpoint(
    STANDARD_URL.test(given) ? regional : given,
    `/model/${encodeURIComponent(model.id)}/converse-stream`,
  );
  if (access.apiKey || env.AWS_BEDROCK_SKIP_AUTH === "1") return { url, headers: keyHeader(access) };
  const { signed } = await import("./aws-login.ts");
  return {
    url,
    headers: {},
    sign: (headers, parts) => signed({ url, headers, body: Buffer.concat(parts) }, region, env),
  };
}

export const bedrock: WireApi = wireApi({ body, target, reader, framer: awsFramer });
