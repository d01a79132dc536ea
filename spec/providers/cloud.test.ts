import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { target as bedrockTarget } from "../../providers/bedrock/api.ts";
import { signed } from "../../providers/bedrock/aws-login.ts";
import { vertexTarget } from "../../providers/gemini/api.ts";
import { ask, KEY, modelOf, requestFor, serve } from "./harness.ts";

let home: string;

function file(name: string, text: string) {
  writeFileSync(join(home, name), text);
  return join(home, name);
}

// The vendors' chains read the process's environment. They must find nothing real there, and ask no metadata service.
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "reprise-cloud-"));
  for (const name of Object.keys(process.env))
    if (/^(AWS_|GOOGLE_|GCLOUD_|CLOUDSDK_|https?_proxy)/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("HOME", home);
  vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  vi.stubEnv("METADATA_SERVER_DETECTION", "none");
  return () => {
    vi.unstubAllEnvs();
    vi.useRealTimers();
    rmSync(home, { recursive: true });
  };
});

test("a Bedrock signature equals that of the AWS client", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 0, 1) });
  const url = new URL("https://bedrock-runtime.us-east-1.amazonaws.com/model/us.example-v1%3A0/converse-stream");
  const request = { url, headers: { "content-type": "application/json" }, body: Buffer.from("{}") };
  const headers = await signed(request, "us-east-1", { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "test" });
  expect(headers.authorization).toContain("beaa4c28538521244cb599da3681ce9edc52783b19cf61be79dd108738df0705");
});

test("a profile gives Bedrock its keys and region, and a hook's header is signed too", async () => {
  const keys = "[work]\naws_access_key_id = AKIAWORK\naws_secret_access_key = secret\naws_session_token = token\n";
  const env = {
    AWS_PROFILE: "work",
    AWS_SHARED_CREDENTIALS_FILE: file("credentials", keys),
    AWS_CONFIG_FILE: file("config", "[profile work]\nregion = eu-west-3\n"),
  };
  const server = await serve([{ text: "Hi" }]);
  const onHeaders = (headers: object) => void Object.assign(headers, { "x-team": "a" });
  const { failure } = await ask(requestFor(server.model("bedrock-converse-stream")), { access: { env }, onHeaders });
  expect(failure).toBeUndefined();
  expect(server.requests[0]?.headers).toMatchObject({
    authorization: expect.stringMatching(/Credential=AKIAWORK\/\d{8}\/eu-west-3\/bedrock\/aws4_request.*host.*x-team/),
    "x-amz-security-token": "token",
  });
});

test.each([
  ["bedrock-converse-stream", /aws sso login/],
  ["google-vertex", /gcloud auth application-default login/],
])("without credentials, %s says how to get some and sends nothing", async (api, advice) => {
  const server = await serve([]);
  const env = { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_APPLICATION_CREDENTIALS: join(home, "missing.json") };
  const { failure } = await ask(requestFor(server.model(api)), { access: { env } });
  expect(failure).toMatchObject({ kind: "auth", message: expect.stringMatching(advice) });
  expect(server.connections).toBe(0);
});

test.each([
  ["m", "us-east-1", {}, "us-east-1"],
  ["m", "us-east-1", { AWS_REGION: "us-west-2" }, "us-west-2"],
  ["eu.m", "eu-central-1", { AWS_REGION: "us-west-2" }, "eu-central-1"],
  ["eu.m", "eu-central-1", { AWS_DEFAULT_REGION: "eu-west-1" }, "eu-west-1"],
  ["arn:aws:bedrock:ap-south-1:1:inference-profile/x", "us-east-1", { AWS_REGION: "us-west-2" }, "ap-south-1"],
])("Bedrock's region for %s at %s with %j is %s", async (id, listed, env, region) => {
  const model = modelOf("bedrock-converse-stream", { id, baseUrl: `https://bedrock-runtime.${listed}.amazonaws.com` });
  const { url } = await bedrockTarget(requestFor(model), { apiKey: KEY, env });
  expect(url.host).toBe(`bedrock-runtime.${region}.amazonaws.com`);
});

test.each([
  ["us-central1", "us-central1-aiplatform.googleapis.com"],
  ["global", "aiplatform.googleapis.com"],
  ["eu", "aiplatform.eu.rep.googleapis.com"],
])("Vertex's host for %s is %s", async (location, host) => {
  const model = modelOf("google-vertex", { baseUrl: "https://{location}-aiplatform.googleapis.com" });
  const env = { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION: location };
  const { url } = await vertexTarget(requestFor(model), { apiKey: KEY, keyKind: "bearer", env });
  expect(url.href).toBe(
    `https://${host}/v1/projects/p/locations/${location}/publishers/google/models/m:streamGenerateContent?alt=sse`,
  );
});

test("Vertex trades default credentials for a token once, and sends it", async () => {
  let exchanges = 0;
  const issuer = createServer((_, response) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ access_token: `token-${++exchanges}`, expires_in: 3600 }));
  });
  await new Promise<void>((ready) => issuer.listen(0, "127.0.0.1", ready));
  onTestFinished(() => void issuer.close().closeAllConnections());
  const account = {
    type: "external_account",
    audience: "test",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `http://127.0.0.1:${(issuer.address() as AddressInfo).port}/token`,
    credential_source: { file: file("subject", "subject") },
  };
  const env = { GOOGLE_APPLICATION_CREDENTIALS: file("adc.json", JSON.stringify(account)), GOOGLE_CLOUD_PROJECT: "p" };
  const server = await serve(() => ({ text: "Hi" }));
  for (const _ of [0, 1]) await ask(requestFor(server.model("google-vertex")), { access: { env } });
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer token-1", "Bearer token-1"]);
  expect(server.requests[0]?.url).toContain("/v1/projects/p/locations/global/");
});
