import { asContent } from "../../events/content.ts";
import type { Content } from "../../events/messages.ts";
import { saved, withinLimit } from "../mcp/overflow.ts";
import { clipLine } from "../truncate.ts";
import type { Printed } from "./protocol.ts";

const BYTES_PER_TOKEN = 4;
const MAX_ERROR_LENGTH = 4000;
const MAX_SAVED_IMAGES = 100;

export interface Outcome {
  outputs: readonly Printed[];
  error?: string;
  /** The tools that were called, once for each call. */
  calls: readonly string[];
  seconds: number;
}

function itemsOf(outputs: readonly Printed[]): Content {
  const textCount = outputs.filter(({ type }) => type === "text").length;
  let texts = 0;
  let images = 0;
  const items = outputs.flatMap((output): Content => {
    if (output.type === "console") return [];
    if (output.type !== "image")
      return asContent((textCount > 1 ? `==> text ${++texts}/${textCount} <==\n` : "") + output.text);
    if (++images > MAX_SAVED_IMAGES) return [output];
    return [...asContent(`[An image, ${saved(Buffer.from(output.data, "base64"), output.mimeType)} ]`), output];
  });
  const lines = outputs.flatMap((output) => (output.type === "console" ? output.text : []));
  return lines.length > 0
    ? [...items, ...asContent(`<console_output>\n${lines.join("\n")}\n</console_output>`)]
    : items;
}

function joined(content: Content): Content {
  const blocks: Content = [];
  for (const block of content) {
    const last = blocks.at(-1);
    if (last?.type === "text" && block.type === "text") last.text += `\n${block.text}`;
    else blocks.push({ ...block });
  }
  return blocks;
}

/** What the model is told of a script. The limit cuts only the output, never the error. */
export function contentOf({ outputs, error, calls, seconds }: Outcome, maxOutputTokens: number, room: number): Content {
  const heading = `Script ${error === undefined ? "completed" : "failed"} in ${seconds.toFixed(1)} s.`;
  const items = withinLimit(itemsOf(outputs), Math.min(maxOutputTokens * BYTES_PER_TOKEN, room));
  if (error === undefined)
    return joined([...asContent(items.length > 0 ? heading : `${heading} It output nothing.`), ...items]);
  const made = calls.length > 0 ? `\nIts calls to these tools are not undone: ${[...new Set(calls)].join(", ")}.` : "";
  return joined([
    ...asContent(heading),
    ...items,
    ...asContent(`Script error: ${clipLine(error, MAX_ERROR_LENGTH)}${made}`),
  ]);
}
