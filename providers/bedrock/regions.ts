import { UserError } from "../../events/common/errors.ts";
import type { Access } from "../contract.ts";

export const DEFAULT_REGION = "us-east-1";

/** The regions from which each geography's inference profiles can be called. */
const GEOGRAPHIES: [RegExp, string][] = [
  [/^(us|ca)-/, "us"],
  [/^eu-/, "eu"],
  [/^ap-northeast-[13]$/, "jp"],
  [/^ap-southeast-[24]$/, "au"],
];

export async function configuredRegion({ env, apiKey }: Access): Promise<string | undefined> {
  let region = env.AWS_REGION || env.AWS_DEFAULT_REGION;
  if (!region && (!apiKey || env.AWS_PROFILE)) region = await (await import("./aws-login.ts")).profileRegion(env);
  if (region && !/^[a-z0-9-]+$/.test(region))
    throw new UserError(`"${region}" is not an AWS region. Set AWS_REGION to one such as ${DEFAULT_REGION}.`);
  return region;
}

/** A US profile's counterpart for the user's region. One that keeps the data in that geography comes first. */
export async function regionalId(id: string, env: Access["env"]): Promise<string> {
  const region = (await configuredRegion({ env, apiKey: env.AWS_BEARER_TOKEN_BEDROCK })) ?? DEFAULT_REGION;
  return id.replace(/^us\b/, GEOGRAPHIES.find(([pattern]) => pattern.test(region))?.[1] ?? "global");
}
