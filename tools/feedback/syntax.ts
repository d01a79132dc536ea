import { printParseErrorCode, visit } from "jsonc-parser";
import { introduced, type Problem, type TextChange } from "./problems.ts";

/** Files whose readers take comments and trailing commas. */
const RELAXED_JSON =
  /\.jsonc$|(^|\/)([tj]sconfig[^/]*|deno|turbo|nx|\.[^/]+|devcontainer|\.(vscode|zed|reprise)\/.*)\.json$/i;
/** Helm's and Jinja's statements, which make a file YAML only once it is filled in. */
const TEMPLATE = /^\s*(\{\{|\{%|<%)|\{\{-/m;

function jsonProblem(text: string, isRelaxed: boolean): Problem | undefined {
  let first: Problem | undefined;
  const onError = (code: number, _offset: number, _length: number, line: number, column: number): void => {
    const fault = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
    const message = `Invalid JSON: ${fault === "Invalid Comment Token" ? "a comment" : fault.toLowerCase()}`;
    first ??= { line: line + 1, column: column + 1, message };
  };
  visit(text, { onError }, { allowEmptyContent: true, allowTrailingComma: isRelaxed, disallowComments: !isRelaxed });
  return first;
}

async function yamlProblem(text: string): Promise<Problem | undefined> {
  if (TEMPLATE.test(text)) return undefined;
  const { CORE_SCHEMA, loadAll, Type, YAMLException } = await import("js-yaml");
  // Tags such as !Ref mean something to whoever reads the file.
  const anyTag = (["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true }));
  try {
    loadAll(text, null, { schema: CORE_SCHEMA.extend(anyTag) });
    return undefined;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { line: error.mark.line + 1, column: error.mark.column + 1, message: `Invalid YAML: ${error.reason}` };
  }
}

function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The first syntax error of a JSON or YAML file, if the change brought it. Those after it mostly follow from it. */
export async function syntaxProblems({ path, before, after }: TextChange): Promise<Problem[]> {
  const isJson = /\.jsonc?$/i.test(path);
  if (after === undefined || (isJson && isStrictJson(after))) return [];
  const wasRelaxed = (text: string): boolean => text.trim() !== "" && !isStrictJson(text) && !jsonProblem(text, true);
  const isRelaxed = isJson && (RELAXED_JSON.test(path.replaceAll("\\", "/")) || wasRelaxed(before ?? ""));
  const check = async (text: string): Promise<{ text: string; problems: Problem[] }> => {
    const problem = await (isJson ? jsonProblem(text, isRelaxed) : yamlProblem(text));
    return { text, problems: problem ? [problem] : [] };
  };
  const now = await check(after);
  return now.problems.length ? introduced(await check(before ?? ""), now) : [];
}
