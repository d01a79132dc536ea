import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { TSchema } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { applyConfigEdit } from "../../../events/common/config-edit.ts";
import { decodeText, parseConfig, schemaFault } from "../../../events/common/config-text.ts";
import { JsonObject } from "../../../events/schema.ts";
import { ModelsFile } from "../../../providers/catalogue/models-file.ts";
import { AuthFileSchema } from "../../../providers/credentials/auth-file.ts";
import { readIfPresent } from "../../../tools/files/local.ts";
import { absolutePath, isInside } from "../../../tools/files/paths.ts";
import {
  type ConfigEdit,
  editConfig,
  PRIVATE_FILE,
  PRIVATE_FOLDER,
  RESOURCE_KINDS,
  Settings,
  TrustFile,
} from "../../sdk/index.ts";
import type { Route } from "./report.ts";

type Json = Record<string, unknown>;

/** Leaves a field out, or with a value, rewrites it. */
type Adaptation = ConfigEdit & { why?: string };

interface ConfigKind {
  schema: TSchema;
  /** The fields whose members are merged one by one. Each other field comes over whole, or not at all. */
  tables?: string[];
  adapt?(value: Json, route: Route): Adaptation[];
}

/** A path that leaves Pi's directory must still lead there. One inside it leads to the copy. */
function rebased(entry: unknown, route: Route): unknown {
  if (typeof entry === "object" && entry && "source" in entry)
    return { ...entry, source: rebased(entry.source, route) };
  const [, mark = "", path = ""] = (typeof entry === "string" && /^([!+-]?)(.+)$/s.exec(entry)) || [];
  if (!path || /^\w{2,}:/.test(path)) return entry;
  const [target, isRelative] = [absolutePath(route.from, path), !isAbsolute(path) && !path.startsWith("~")];
  if (isInside(route.from, target)) return isRelative ? entry : mark + join(route.to, relative(route.from, target));
  return isRelative ? mark + target : entry;
}

function adaptSettings(settings: Json, route: Route): Adaptation[] {
  const lists = [...RESOURCE_KINDS, "packages"].flatMap((name) => {
    const list = settings[name];
    const value = Array.isArray(list) ? list.map((entry) => rebased(entry, route)) : list;
    return isDeepStrictEqual(value, list) ? [] : [{ path: [name], value }];
  });
  const why = "reprise keeps its logs apart from Pi's sessions";
  return "sessionDir" in settings ? [...lists, { path: ["sessionDir"], value: undefined, why }] : lists;
}

function adaptAuth(credentials: Json): Adaptation[] {
  return Object.entries(credentials).flatMap(([provider, credential]) => {
    const why = "a sign-in cannot be shared, as renewing it would sign Pi out. See: reprise auth login";
    const { type, refresh } = (credential ?? {}) as Json;
    return type === "oauth" && refresh ? [{ path: [provider], value: undefined, why }] : [];
  });
}

export const CONFIG_FILES: ReadonlyMap<string, ConfigKind> = new Map<string, ConfigKind>([
  ["settings.json", { schema: Settings, adapt: adaptSettings }],
  ["models.json", { schema: ModelsFile, tables: ["providers"] }],
  ["auth.json", { schema: AuthFileSchema, adapt: adaptAuth }],
  ["mcp.json", { schema: Type.Object({ mcpServers: Type.Optional(JsonObject) }), tables: ["mcpServers"] }],
  ["keybindings.json", { schema: JsonObject }],
  ["trust.json", { schema: TrustFile }],
]);

/** Pi's file as reprise can use it, with its comments. */
function adapted(name: string, kind: ConfigKind, route: Route): { text: string; value: Json } {
  const path = join(route.from, name);
  let text = decodeText(readIfPresent(path) ?? new Uint8Array());
  const read = (): Json => parseConfig(Buffer.from(text), JsonObject, path);
  const apply = ({ why, ...edit }: Adaptation): void => {
    if (why) route.report.skipped(`${name}: ${edit.path.join(".")}`, why);
    const before = text;
    text = applyConfigEdit(text, edit);
    if (text === before) throw new Error(`${path}: ${why}`);
  };
  for (const adaptation of kind.adapt?.(read(), route) ?? []) apply(adaptation);
  for (let fault = schemaFault(kind.schema, read()); fault; fault = schemaFault(kind.schema, read())) {
    const depth = kind.tables?.includes(fault.field[0] ?? "") ? 2 : 1;
    // A complaint about a credential could quote it.
    const why = name === "auth.json" ? "it is not a key that reprise can use" : fault.message;
    apply({ path: fault.field.slice(0, depth), value: undefined, why });
  }
  return { text, value: read() };
}

function fieldsOf(value: Json, { tables = [] }: ConfigKind): ConfigEdit[] {
  return Object.entries(value).flatMap(([name, field]) =>
    tables.includes(name)
      ? Object.entries(field as Json).map(([member, inner]) => ({ path: [name, member], value: inner }))
      : [{ path: [name], value: field }],
  );
}

/** Adds the fields that reprise's file lacks. A field that it has stays as it is. */
export async function importConfig(name: string, kind: ConfigKind, route: Route): Promise<void> {
  const { text, value } = adapted(name, kind, route);
  const target = join(route.to, name);
  const fields = fieldsOf(value, kind);
  let added = fields;
  if (!fields.length) return;
  if (existsSync(target)) {
    await editConfig(target, kind.schema, (current) => {
      const own = new Map(fieldsOf(current as Json, kind).map((field) => [field.path.join("."), field.value]));
      for (const field of fields) {
        const key = field.path.join(".");
        if (own.has(key) && !isDeepStrictEqual(own.get(key), field.value))
          route.report.skipped(`${name}: ${key}`, "reprise has another value, which stays");
      }
      added = fields.filter(({ path }) => !own.has(path.join(".")));
      return added;
    });
  } else {
    mkdirSync(route.to, { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(target, text, { flag: "wx", mode: PRIVATE_FILE });
  }
  route.report.done(`${name}: ${added.length} imported, ${fields.length - added.length} there already`);
}
