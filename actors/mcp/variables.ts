import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { parseEnv } from "node:util";
import type { Fault } from "../../events/common/config-text.ts";
import { type Env, interpolate } from "../../providers/credentials/config-value.ts";
import { decodeText } from "../../tools/files/encoding.ts";
import { readIfPresent } from "../../tools/files/local.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import type { ServerConfig } from "./config-schema.ts";

/** `${NAME}` and `${NAME:-default}`, with the `${env:NAME}` of editors and the `{env:NAME}` of OpenCode. */
const VARIABLE = /\$\$|(?:\$\{|\$?\{env:)([A-Za-z_]\w*|\/)(:-[^}]*)?\}/g;
const FOREIGN = /\$\{(input|command|config):[^}]*\}|\{file:[^}\s]*\}/;

export interface Filled {
  config: ServerConfig;
  /** What was filled in, by name. Some of it may be secret. */
  variables: [string, string][];
  fault?: Fault;
}

/** Fills in an entry's variables. Those of `env` and `headers` only get reprise's spelling, and wait for the start. */
export function filledIn(written: ServerConfig, cwd: string, env: Env): Filled {
  const filled: Filled = { config: { ...written }, variables: [] };
  const { config, variables } = filled;
  const places = new Map(
    Object.entries({
      workspaceFolder: cwd,
      workspaceRoot: cwd,
      CLAUDE_PROJECT_DIR: cwd,
      workspaceFolderBasename: basename(cwd),
      userHome: homedir(),
      pathSeparator: sep,
      "/": sep,
    }),
  );
  const refuse = (field: string[], complaint: string): void => {
    filled.fault ??= { field, complaint };
  };
  const literal = (text: string): string => text.replace(/^!|\$/g, "$$$&");
  const checked = (text: string, field: string[]): string => {
    const [foreign] = FOREIGN.exec(text) ?? [];
    if (foreign) refuse(field, `holds ${foreign}, which only another agent can fill in. Use an environment variable`);
    return text;
  };
  const respelled = (text: string, field: string[]): string =>
    checked(text, field).replace(VARIABLE, (whole, name?: string, fallback = "") =>
      name ? literal(places.get(name) ?? "") || `\${${name}${fallback}}` : whole,
    );
  const fill = (text: string, field: string[]): string =>
    checked(text, field).replace(VARIABLE, (whole, name?: string, fallback = "") => {
      if (!name || places.has(name)) return places.get(name ?? "") ?? whole;
      // A shell fills in its own script, and a program such as mcp-remote the variables that its entry gives it.
      const isScript = field[0] === "args" && /^-[a-z]*c$/.test(written.args?.[Number(field[1]) - 1] ?? "");
      const hasShell = [written.command, ...(written.args ?? [])].some((word) => /\b(ba|z|da)?sh$/.test(word ?? ""));
      const isOwn = field[0] === "args" && name in (config.env ?? {}) && !env[name] && !fallback;
      if (((isScript && hasShell) || isOwn) && !whole.includes("env:")) return whole;
      const { text: value, unset } = interpolate(`\${${name}${fallback}}`, env);
      if (unset) refuse(field, `needs the environment variable ${unset}, which is not set`);
      variables.push([name, value]);
      return value;
    });

  for (const group of ["env", "headers"] as const) {
    const values = Object.entries(written[group] ?? {}).map(([name, text]) => [name, respelled(text, [group, name])]);
    if (written[group]) config[group] = Object.fromEntries(values);
  }
  const { clientSecret } = written.oauth ?? {};
  if (clientSecret)
    config.oauth = { ...written.oauth, clientSecret: respelled(clientSecret, ["oauth", "clientSecret"]) };
  if (written.envFile) {
    const path = absolutePath(cwd, fill(written.envFile, ["envFile"]));
    const bytes = readIfPresent(path);
    if (!bytes) refuse(["envFile"], `names ${path}, which does not exist`);
    const values = Object.entries(parseEnv(bytes ? decodeText(bytes) : "") as Record<string, string>);
    config.env = { ...Object.fromEntries(values.map(([name, value]) => [name, literal(value)])), ...config.env };
  }
  for (const field of ["command", "cwd", "url"] as const)
    if (written[field]) config[field] = fill(written[field], [field]);
  if (written.args) config.args = written.args.map((arg, at) => fill(arg, ["args", String(at)]));
  return filled;
}
