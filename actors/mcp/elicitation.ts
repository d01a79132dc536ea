import type { ElicitRequest, ElicitResult } from "@modelcontextprotocol/client";
import { plainText } from "../../events/common/plain-text.ts";
import { openInBrowser } from "../../providers/credentials/browser.ts";
import type { DialogOptions, UserInterface } from "../sdk/index.ts";
import type { McpHost } from "./host.ts";

type Value = NonNullable<ElicitResult["content"]>[string];

interface Choices {
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title: string }[];
  anyOf?: Choices["oneOf"];
}

interface Field extends Choices {
  type: string;
  title?: string;
  description?: string;
  default?: Value;
  items?: Choices;
}

const SKIP = "(leave it out)";
const DONE = "(that is all)";

/** The values that a field may take, by their labels. */
function choicesOf({ type, items, ...own }: Field): Map<string, Value> | undefined {
  if (type === "boolean") return new Map(Object.entries({ Yes: true, No: false }));
  const { enum: values, enumNames, oneOf, anyOf } = items ?? own;
  const titled = oneOf ?? anyOf ?? values?.map((value, at) => ({ const: value, title: enumNames?.[at] ?? value }));
  return titled && new Map(titled.map((choice) => [plainText(choice.title), choice.const]));
}

/** Gives null for a field that is left out, and undefined if the person cancels. */
async function ask(
  ui: UserInterface,
  name: string,
  field: Field,
  isRequired: boolean,
  dialog: DialogOptions,
): Promise<Value | null | undefined> {
  const title = plainText([field.title ?? name, field.description].filter(Boolean).join(": "));
  const choices = choicesOf(field);
  if (choices && field.type !== "array") {
    const labels = [...choices.keys()].sort(
      (a, b) => +(choices.get(b) === field.default) - +(choices.get(a) === field.default),
    );
    const label = await ui.select(title, isRequired ? labels : [...labels, SKIP], dialog);
    return label === undefined ? undefined : (choices.get(label) ?? null);
  }
  const { Validator } = await import("@cfworker/json-schema");
  for (let complaint = ""; ; ) {
    const given = choices
      ? await several(ui, title + complaint, choices, dialog)
      : await ui.input(title + complaint, field.default?.toString(), dialog);
    if (given === undefined) return undefined;
    if (given.length === 0 && (field.default !== undefined || !isRequired)) return field.default ?? null;
    const value =
      /number|integer/.test(field.type) && String(given).trim() && Number.isFinite(Number(given))
        ? Number(given)
        : given;
    const [fault] = new Validator(field as object).validate(value).errors;
    if (!fault) return value;
    complaint = `\n${plainText(fault.error)}`;
  }
}

async function several(
  ui: UserInterface,
  title: string,
  choices: Map<string, Value>,
  dialog: DialogOptions,
): Promise<string[] | undefined> {
  for (const chosen: string[] = []; ; ) {
    const label = await ui.select(title, [DONE, ...[...choices.keys()].filter((one) => !chosen.includes(one))], dialog);
    if (label === undefined) return undefined;
    if (!choices.has(label)) return chosen.map((one) => String(choices.get(one)));
    chosen.push(label);
  }
}

/** Puts a server's question to the person. Where there is none, nothing is agreed to in their name. */
export async function answer(
  server: string,
  { ui }: McpHost,
  question: ElicitRequest["params"],
  signal: AbortSignal,
): Promise<ElicitResult> {
  if (!ui) return { action: "cancel" };
  const url = question.mode === "url" ? question.url : "";
  if (url && !/^https?:\/\//.test(url)) return { action: "decline" };
  const title = plainText(`The MCP server ${server} asks: ${question.message}\n${url}`.trim());
  const choice = await ui.select(title, [url ? "Open this page" : "Continue", "Decline"], { signal });
  if (choice === undefined || choice === "Decline") return { action: choice ? "decline" : "cancel" };
  if (question.mode === "url") {
    openInBrowser(url);
    return { action: "accept" };
  }
  const { properties, required = [] } = question.requestedSchema;
  const content: [string, Value][] = [];
  for (const [name, field] of Object.entries(properties)) {
    const value = await ask(ui, name, field as Field, required.includes(name), { signal });
    if (value === undefined) return { action: "cancel" };
    if (value !== null) content.push([name, value]);
  }
  return { action: "accept", content: Object.fromEntries(content) };
}
