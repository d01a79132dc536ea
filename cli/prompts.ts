import { fstatSync } from "node:fs";
import type { Agent } from "../actors/sdk/index.ts";
import { UserError } from "../events/common/errors.ts";
import { MAX_INPUT_BYTES } from "../events/common/json-limits.ts";
import type { ImageBlock } from "../events/messages.ts";
import { notedText } from "../tools/files/encoding.ts";
import type { Arguments } from "./arguments.ts";
import { warn } from "./output.ts";

export interface Prompt {
  text: string;
  images: ImageBlock[];
}

const SILENT_STDIN_MS = 1000;

/** What is piped in. It is awaited to its end, since a slow command's output must not be lost, but never in silence. */
export async function pipedText(): Promise<string> {
  if (fstatSync(0).isCharacterDevice()) return "";
  const hint = setTimeout(
    () => warn("Waiting for standard input to end. If nothing is piped in, add </dev/null."),
    SILENT_STDIN_MS,
  );
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    process.stdin.on("end", resolve).on("error", reject);
    process.stdin.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_INPUT_BYTES) chunks.push(chunk);
      else reject(new UserError(`Standard input is over the limit of ${MAX_INPUT_BYTES >> 20} MB.`));
    });
  }).finally(() => clearTimeout(hint));
  const text = notedText(Buffer.concat(chunks)).trimEnd();
  if (text.includes("\0")) throw new UserError("Standard input is not text. Attach an image as @file.");
  return text;
}

/** The messages of the command line. A word after an extension's switch is a message, and no value of that switch. */
export function messagesIn(args: Arguments, agent?: Agent): string[] {
  const switches = agent?.plugins.flatMap(({ flags = [] }) =>
    flags.flatMap(({ name, type }) => (type === "boolean" ? [name] : [])),
  );
  return args.words.flatMap(({ text, after }) => (after === undefined || switches?.includes(after) ? [text] : []));
}

/** What is piped in and the `@files`, which go before the first message. */
export async function attachments(args: Arguments, piped: string = ""): Promise<Prompt> {
  const { text, images } = args.files.length
    ? await (await import("./attach-files.ts")).attachFiles(args.files)
    : { text: "", images: [] };
  return { text: [piped, text].filter(Boolean).join("\n\n"), images };
}

export function promptsOf([first = "", ...rest]: string[], attached: Prompt): Prompt[] {
  const opening = { text: [attached.text, first].filter(Boolean).join("\n\n"), images: attached.images };
  return [opening, ...rest.map((text) => ({ text, images: [] }))].filter(({ text }) => text.trim());
}
