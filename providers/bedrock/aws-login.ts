import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Sha256 } from "@smithy/core/checksum";
import { parseKnownFiles } from "@smithy/core/config";
import { SignatureV4 } from "@smithy/signature-v4";
import { messageOf } from "../../events/common/errors.ts";
import type { Environment } from "../http/dispatchers.ts";
import { CredentialError } from "../wire/failure.ts";

type Chain = ReturnType<typeof defaultProvider>;

/** Each keeps its credentials until they expire. */
const chains = new Map<string, Chain>();
/** The chain would otherwise print its warnings over the screen. */
const silent = (): void => undefined;

function filesOf(env: Environment): { profile?: string; filepath?: string; configFilepath?: string } {
  const { AWS_PROFILE, AWS_SHARED_CREDENTIALS_FILE: filepath, AWS_CONFIG_FILE: configFilepath } = env;
  return { profile: AWS_PROFILE || undefined, filepath, configFilepath };
}

export async function profileRegion(env: Environment): Promise<string | undefined> {
  return (await parseKnownFiles(filesOf(env)))[env.AWS_PROFILE || "default"]?.region;
}

async function credentialsOf(env: Environment, region: string): ReturnType<Chain> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = env;
  // The chain reads only the process's own environment, and these may come from auth.json.
  if (accessKeyId && secretAccessKey && !env.AWS_PROFILE)
    return { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined };
  const key = JSON.stringify([filesOf(env), region]);
  const logger = { debug: silent, info: silent, warn: silent, error: silent };
  const chain =
    chains.get(key) ?? defaultProvider({ ...filesOf(env), ignoreCache: true, clientConfig: { region }, logger });
  chains.set(key, chain);
  try {
    return await chain();
  } catch (error) {
    chains.delete(key);
    throw new CredentialError(
      `No AWS credentials (${messageOf(error)}). Set AWS_BEARER_TOKEN_BEDROCK or AWS_PROFILE, or run "aws sso login".`,
    );
  }
}

/** The request's headers with its Signature Version 4. */
export async function signed(
  { url, headers, body }: { url: URL; headers: Record<string, string>; body: Uint8Array },
  region: string,
  env: Environment,
): Promise<Record<string, string>> {
  const credentials = await credentialsOf(env, region);
  const signer = new SignatureV4({ service: "bedrock", region, credentials, sha256: Sha256, applyChecksum: false });
  const { protocol, hostname, host, pathname: path } = url;
  const query = Object.fromEntries(url.searchParams);
  const request = { method: "POST", protocol, hostname, path, query, headers: { ...headers, host }, body };
  return (await signer.sign(request)).headers;
}
