import { messageOf, UserError } from "../../../events/common/errors.ts";
import { isRecord } from "../../../events/common/json.ts";
import { decodeText } from "../../../tools/files/encoding.ts";
import { readIfPresent } from "../../../tools/files/local.ts";

/** About a quarter of a million tokens. */
const MAX_MARKDOWN_BYTES = 1024 * 1024;

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s;

/** A field with its value on the same line, and the indented lines that go on with it. */
const PLAIN_FIELD = /^([\w-]+):[ \t]+([^\s|>].*(?:\n[ \t]+\S.*)*)/gm;

/** The text of a file of instructions, with plain line ends. */
export function readMarkdown(path: string): string {
  const bytes = readIfPresent(path, MAX_MARKDOWN_BYTES);
  if (!bytes) throw new UserError(`${path} does not exist`);
  return decodeText(bytes).replace(/\r\n?/g, "\n");
}

export function bodyOf(text: string): string {
  return text.replace(FRONT_MATTER, "").trim();
}

/** The fields between the `---` lines at the top of a file. */
export async function frontMatterOf(text: string, path: string): Promise<Record<string, unknown>> {
  const [whole, yaml] = FRONT_MATTER.exec(text) ?? [];
  if (!whole || !yaml) return {};
  const { load, CORE_SCHEMA, YAMLException } = await import("js-yaml");
  const parse = (source: string): unknown => load(source, { schema: CORE_SCHEMA });
  /** People write prose here, and other agents take it: a value that is no YAML is the text as it stands. */
  const quotedIfProse = (field: string, name: string, value: string): string => {
    try {
      parse(field);
      return field;
    } catch {
      return `${name}: '${value.trimEnd().replaceAll("'", "''")}'`;
    }
  };
  // Text that was copied from a web page has no-break spaces, which YAML does not count as spaces.
  const source = yaml.replaceAll("\u00a0", " ");
  let fields: unknown;
  try {
    try {
      fields = parse(source) ?? {};
    } catch {
      fields = parse(source.replace(PLAIN_FIELD, quotedIfProse));
    }
  } catch (error) {
    if (!(error instanceof YAMLException)) throw new UserError(`${path}: broken front matter: ${messageOf(error)}`);
    const lines = yaml.trimEnd().split("\n");
    const at = Math.min(error.mark?.line ?? 0, lines.length - 1);
    const field = lines
      .slice(0, at + 1)
      .findLast((line) => /^[\w-]+:/.test(line))
      ?.split(":")[0];
    const line = whole.slice(0, whole.indexOf("---")).split("\n").length + at + 1;
    const where = field ? `front matter at "${field}"` : "front matter";
    throw new UserError(`${path}, line ${line}: broken ${where}: ${error.reason}`);
  }
  if (!isRecord(fields)) throw new UserError(`${path}: the front matter must be "name: value" lines`);
  return fields;
}

/** A field that must be text, if it is there. */
export function textField(fields: Record<string, unknown>, name: string, path: string): string | undefined {
  const value = fields[name] ?? "";
  if (typeof value === "object") throw new UserError(`${path}: "${name}" must be text; put its value in quotes`);
  return String(value).trim() || undefined;
}
