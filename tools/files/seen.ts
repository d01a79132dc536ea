// What the model has seen of each file, so that it never replaces what it does not know.

import { hash } from "node:crypto";
import { statSync } from "node:fs";
import { textOf } from "../../events/content.ts";
import type { Message } from "../../events/messages.ts";
import { type SeenFile, WITHHELD } from "../../events/seen.ts";
import type { ToolContext } from "../tool.ts";
import { absolutePath, displayRealPath, realPath } from "./paths.ts";

/** By real path, for the calls whose results are not in the conversation: those of the same batch, and nested ones. */
export type SeenFiles = Map<string, string>;

export type { SeenFile };

export type LineRange = readonly [first: number, last: number];

/** Larger files are told apart by size and time, as reading ten lines of one must not cost a pass over it. */
export const MAX_HASHED_BYTES = 4 * 1024 * 1024;
const ALL: LineRange[] = [[1, Infinity]];

/** `bytes` is the whole file, and may be left out when that is larger than `MAX_HASHED_BYTES`. */
export function digestOf(path: string, bytes: Uint8Array | undefined): string {
  if (bytes && bytes.length <= MAX_HASHED_BYTES) return hash("sha1", bytes, "base64url");
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size}@${stats?.mtimeMs}`;
}

function overlap(some: readonly LineRange[], others: readonly LineRange[]): LineRange[] {
  return some
    .flatMap(([a, b]) => others.map(([c, d]): LineRange => [Math.max(a, c), Math.min(b, d)]))
    .filter(([first, last]) => first <= last);
}

function textsOf(message: Message): string[] {
  if (message.role === "bashExecution") return message.excludeFromContext ? [] : [message.output];
  if (message.role !== "assistant") return "content" in message ? [textOf(message.content)] : [];
  return message.content.flatMap((block) => (block.type === "toolCall" ? [String(block.arguments.command)] : []));
}

/** One file, as one call's model knows it. */
export class Sight {
  readonly #seen: SeenFiles;
  readonly #path: string;
  readonly #context: ToolContext;
  /** From the project's root, so that it holds when the project moves. */
  readonly #name: string;

  constructor(seen: SeenFiles | undefined, path: string, context: ToolContext) {
    this.#seen = seen ?? new Map();
    this.#path = path;
    this.#context = context;
    this.#name = displayRealPath(context.cwd, path);
  }

  /** The lines that the model has yet to see. Nothing, if it has seen no part of these bytes. */
  unseen(bytes: Uint8Array | undefined): LineRange[] | undefined {
    return this.#unseenOf(digestOf(this.#path, bytes));
  }

  /** Notes that the model was shown all but some lines. */
  shown(bytes: Uint8Array | undefined, except: readonly LineRange[], stamp?: string): SeenFile {
    const digest = digestOf(this.#path, bytes);
    const file = this.#note(digest, except.length > 0 ? overlap(this.#unseenOf(digest) ?? ALL, except) : []);
    if (stamp) file.stamp = stamp;
    return file;
  }

  /** Notes what the model has written. Where it changed only a part, it knows the rest as little as before. */
  written(bytes: Uint8Array, unseen: readonly LineRange[] = []): SeenFile {
    return this.#note(digestOf(this.#path, bytes), unseen);
  }

  /** Throws unless the model knows all that the file holds. */
  requireKnown(bytes: Buffer): void {
    const unseen = this.unseen(bytes);
    if (unseen?.length === 0) return;
    if (!unseen && this.#versions().length > 0)
      throw new Error("it has changed since you last read it. Read it again, and keep those changes");
    // Outside a session, nothing tells what the caller knows.
    if (!this.#context.seenVersion || (!this.#recorded()?.endsWith(WITHHELD) && this.#isInConversation(bytes))) return;
    const [first, last] = unseen?.[0] ?? [];
    const part = !first
      ? "its text"
      : first === last
        ? `all of line ${first}`
        : last === Infinity
          ? `it from line ${first} on`
          : `lines ${first}-${last}`;
    throw new Error(
      `it exists, and you have not seen ${part}. Read it first, use edit, or remove it if none of it matters`,
    );
  }

  #recorded(): string | undefined {
    // Format 1 named every file by its whole path.
    return this.#context.seenVersion?.([this.#name, this.#path]);
  }

  #versions(): string[] {
    const recorded = this.#recorded();
    return [recorded?.endsWith(WITHHELD) ? undefined : this.#seen.get(this.#path), recorded].filter(
      (one) => one !== undefined,
    );
  }

  #unseenOf(digest: string): LineRange[] | undefined {
    const known = this.#versions()
      .map((version) => version.split(" "))
      .filter(([other]) => other === digest);
    const ranges = known.map(([, ...parts]) => parts.map((part) => part.split("-").map(Number) as [number, number]));
    return ranges.length > 0 ? ranges.reduce<LineRange[]>(overlap, ALL) : undefined;
  }

  #note(digest: string, unseen: readonly LineRange[]): SeenFile {
    const version = [digest, ...unseen.map((range) => range.join("-"))].join(" ");
    this.#seen.set(this.#path, version);
    return { path: this.#name, version };
  }

  /** Its text may have come by a command or an attachment, or through a `read` that is an extension's or was Pi's. */
  #isInConversation(bytes: Buffer): boolean {
    const lines = (text: string): string => `\n${text.replaceAll("\r\n", "\n").trim()}\n`;
    const text = lines(bytes.length > MAX_HASHED_BYTES ? "\0" : bytes.toString());
    const history = this.#context.history();
    if (text.trim() === "" || history.flatMap(textsOf).some((shown) => lines(shown).includes(text))) return true;
    const foreignReads = history.flatMap((message) =>
      message.role === "toolResult" &&
      message.toolName === "read" &&
      !message.isError &&
      !Object.hasOwn(Object(message.details), "seen")
        ? [message.toolCallId]
        : [],
    );
    const calls = history.flatMap((message) =>
      message.role === "assistant" ? message.content.filter((block) => block.type === "toolCall") : [],
    );
    return calls.some(
      ({ id, arguments: { path } }) =>
        foreignReads.includes(id) && realPath(absolutePath(this.#context.cwd, String(path))) === this.#path,
    );
  }
}
