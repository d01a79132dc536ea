import { createScanner, type Node, parseTree } from "jsonc-parser";

/** A `value` of `undefined` removes the field. A last step of -1 appends to an array. */
export interface ConfigEdit {
  path: (string | number)[];
  value: unknown;
}

/**
 * Valid JSON with comments, after one change. All else stays where it was. jsonc-parser's own `modify` will not do:
 * it deletes the comments around a removed field, and of a name written twice it changes the one that does not count.
 */
export function applyConfigEdit(text: string, edit: ConfigEdit): string {
  const { path, value } = edit;
  let node = parseTree(text, [], { allowTrailingComma: true });
  if (!node) return applyConfigEdit(`${text.trimEnd()}\n{}\n`.trimStart(), edit);
  let member = node;
  for (const [depth, step] of path.entries()) {
    const found: Node | undefined =
      typeof step === "number"
        ? node.children?.[step]
        : node.children?.findLast(({ children }) => children?.[0]?.value === step);
    if (!found) {
      if (value === undefined) return text;
      const isContainer = node.type === (typeof step === "number" ? "array" : "object");
      return isContainer
        ? appended(text, node, step, nested(path.slice(depth + 1), value))
        : replaced(text, node, nested(path.slice(depth), value));
    }
    member = found;
    node = found.type === "property" ? (found.children?.[1] as Node) : found;
  }
  if (value !== undefined) return replaced(text, node, value);
  const rest = removed(text, member);
  return member.type === "property" ? applyConfigEdit(rest, edit) : rest;
}

function nested(path: ConfigEdit["path"], value: unknown): unknown {
  return path.reduceRight((inner, step) => (typeof step === "number" ? [inner] : { [step]: inner }), value);
}

const endOf = (node: Node): number => node.offset + node.length;
const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");
const indentUnitOf = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";

function printed(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnitOf(text)).replaceAll("\n", lineEndOf(text) + indent);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function replaced(text: string, node: Node, value: unknown): string {
  return text.slice(0, node.offset) + printed(text, value, indentAt(text, node.offset)) + text.slice(endOf(node));
}

function appended(text: string, container: Node, step: string | number, value: unknown): string {
  const last = container.children?.at(-1);
  const closer = endOf(container) - 1;
  const name = typeof step === "number" ? "" : `${JSON.stringify(step)}: `;
  const hasComma = last !== undefined && commaAfter(text, last) !== undefined;
  const head =
    last && !hasComma ? `${text.slice(0, endOf(last))},${text.slice(endOf(last), closer)}` : text.slice(0, closer);
  const isOneLine = last && !/[\r\n]/.test(text.slice(container.offset, closer));
  if (isOneLine)
    return `${head.trimEnd()} ${name}${JSON.stringify(value)}${head.slice(head.trimEnd().length)}${text.slice(closer)}`;
  const [eol, outer] = [lineEndOf(text), indentAt(text, container.offset)];
  const inner = outer + indentUnitOf(text);
  return `${head.trimEnd()}${eol}${inner}${name}${printed(text, value, inner)}${hasComma ? "," : ""}${eol}${outer}${text.slice(closer)}`;
}

/** Takes the member's comma with it, or else the one before it, and its line if nothing else is on that. */
function removed(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));
  const part = (from: number, to: number): string =>
    comma !== undefined && from <= comma && comma < to
      ? text.slice(from, comma) + text.slice(comma + 1, to)
      : text.slice(from, to);
  const [before, after] = [part(0, member.offset), part(endOf(member), text.length)];
  const lineStart = before.lastIndexOf("\n") + 1;
  const restOfLine = before.slice(lineStart).trim() ? undefined : /^[ \t]*\r?\n/.exec(after)?.[0];
  return restOfLine ? before.slice(0, lineStart) + after.slice(restOfLine.length) : before + after.replace(/^ +/, "");
}
