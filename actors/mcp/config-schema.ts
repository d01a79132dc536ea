import type { Static, TOptional, TSchema } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { oneOf } from "../../events/schema.ts";

const MAX_TIMEOUT_SECONDS = 24 * 60 * 60;

function field<Schema extends TSchema>(description: string, schema: Schema): TOptional<Schema> {
  return Type.Optional({ ...schema, description }) as TOptional<Schema>;
}

const text = Type.String({ minLength: 1 });
const values = Type.Record(Type.String(), Type.String());
const exposure = oneOf("codemode", "deferred", "direct", "hidden", "codemode-deferred");

export const OAuthConfig = Type.Object({
  clientId: field("A client that is registered already.", text),
  clientSecret: field("Its secret: a text, a variable or a !command.", text),
  clientName: field("The name under which reprise registers.", text),
  clientMetadataUrl: field("The HTTPS address of a Client ID Metadata Document.", text),
  clientRegistration: field("dcr: always register. cimd: always use the document.", oneOf("auto", "dcr", "cimd")),
  callbackPort: field("The port that the browser returns to.", Type.Integer({ minimum: 1, maximum: 65535 })),
  callbackUrl: field("The whole loopback address that the browser returns to.", text),
  scope: field("Scopes to ask for, with spaces between them.", Type.String()),
  authServerMetadataUrl: field("The authorization server's metadata, where discovery finds the wrong one.", text),
});

export const ServerConfig = Type.Object({
  type: field("Follows from command or url.", oneOf("stdio", "http", "streamable-http")),
  command: field("One program, started with no shell.", text),
  args: field("Its arguments.", Type.Array(Type.String())),
  env: field("Further environment variables. Each is a text with variables, or a !command.", values),
  envFile: field("A file of NAME=value lines, for further variables.", text),
  cwd: field("Where it runs.", text),
  url: field("A Streamable HTTP endpoint.", text),
  headers: field("Sent with each request. Each is a text with variables, or a !command.", values),
  oauth: field("How to sign in, where discovery is not enough.", OAuthConfig),
  auth: field("Sends a model provider's credential in place of OAuth.", Type.Object({ provider: text })),
  enabled: field("False keeps the entry and starts nothing.", Type.Boolean()),
  description: field("What the server offers, in a sentence for the model.", Type.String()),
  exposure: field("How the model reaches the tools.", exposure),
  toolExposure: field("The same, by a tool's name or a pattern with *.", Type.Record(Type.String(), exposure)),
  includeTools: field("Hides every tool but these.", Type.Array(text)),
  excludeTools: field("Hides these tools.", Type.Array(text)),
  timeout: field(
    "Seconds that a request may go without an answer or progress.",
    Type.Number({ exclusiveMinimum: 0, maximum: MAX_TIMEOUT_SECONDS }),
  ),
  protocol: field("2026-07-28 speaks only the stateless revision.", oneOf("auto", "2026-07-28")),
});
export type ServerConfig = Static<typeof ServerConfig>;

const autoEnableCodemode = field("False keeps codemode off even when a server needs it.", Type.Boolean());

export const McpFile = Type.Object({
  mcpServers: field("Servers by name.", Type.Record(Type.String(), ServerConfig)),
  autoEnableCodemode,
});

/** Entries are checked one by one, so that a bad one costs only itself. */
export const McpFileOutline = Type.Object({
  mcpServers: Type.Optional(Type.Record(Type.String(), Type.Unknown())),
  autoEnableCodemode,
});
