import { eventFault } from "../../events/check.ts";
import { shortId } from "../../events/common/hash.ts";
import { jsonFaultOf, MAX_JSON_DEPTH, parseJson } from "../../events/common/json-limits.ts";
import type { Entry, FileLists } from "../../events/entries.ts";
import type { AssistantMessage } from "../../events/messages.ts";
import type { ModelSpec } from "../../events/model.ts";
import { isThinkingLevel } from "../../events/thinking.ts";
import { contentFrom, type Loose, messageFrom, picked, replyContentFrom, usageFrom } from "./read-messages.ts";

export const NEWEST_PI_VERSION = 3;
/** An entry lies a few levels deeper in the event that imports it. */
const MAX_LINE_DEPTH = MAX_JSON_DEPTH - 10;

export interface PiHeader {
  version: number;
  id: string;
  at: number;
  cwd: string;
  /** Version 1 kept its first model and thinking level here. */
  fields: Loose;
}

function timeFrom(timestamp: unknown, fallback: number): number {
  const at = typeof timestamp === "number" ? new Date(timestamp).getTime() : Date.parse(String(timestamp));
  return Number.isNaN(at) ? fallback : at;
}

/** Nothing for a line that does not open a Pi session. */
export function piHeaderFrom(line: string): PiHeader | undefined {
  try {
    const fields = JSON.parse(line.trim());
    if (fields.type !== "session" || typeof fields.id !== "string") return undefined;
    // The id becomes part of a file's name.
    const id = /^[\w.-]{1,128}$/.test(fields.id) ? fields.id : shortId(fields.id);
    const cwd = typeof fields.cwd === "string" ? fields.cwd : "";
    return { version: Number(fields.version ?? 1), id, at: timeFrom(fields.timestamp, 0), cwd, fields };
  } catch {
    return undefined;
  }
}

/** Pi records only a model's name. The agent looks up the rest before it sends a request. */
function modelNamed(provider: unknown, id: unknown): Loose {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const limits: Partial<ModelSpec> = { reasoning: false, input: ["text"], contextWindow: 128_000, maxTokens: 16_384 };
  return { type: "model", model: { id, name: id, provider, api: "", baseUrl: "", ...limits, cost } };
}

function summaryFrom(line: Loose): Loose {
  const listed = (name: keyof FileLists): unknown[] => {
    const paths = (line.details as Loose | undefined)?.[name];
    return Array.isArray(paths) ? paths.filter((path) => typeof path === "string") : [];
  };
  const files = { readFiles: listed("readFiles"), modifiedFiles: listed("modifiedFiles") };
  return { ...picked(line, "summary", "details"), files, usage: usageFrom(line.usage) };
}

/** Turns the lines of a Pi session, of version 1 to 3, into entries, each after its parent. */
export class PiSessionFold {
  /** A reader may take these out as they come. */
  readonly entries: Entry[] = [];
  readonly problems: string[] = [];
  readonly #header: PiHeader;
  /** The entry that each id of the file stands for. */
  readonly #byId = new Map<unknown, string>();
  readonly #unknownKinds = new Set<unknown>();
  /** For each entry's id, whether there is a choice of model at or above it. */
  readonly #hasModel = new Map<string | null, boolean>();
  /** For an id whose line is lost, the entries that now meet where it was. */
  readonly #lost = new Map<unknown, { parentId: string | null; childId: string }>();
  /** The lines that hold JSON, after the header. Version 1 refers to an entry by this number. */
  #count = 0;
  readonly #replyIds = new Set<unknown>();
  #last?: Entry;
  #lastReply?: AssistantMessage;

  constructor(header: PiHeader) {
    this.#header = header;
    const { provider, modelId, thinkingLevel } = header.fields;
    if (header.version > 1) return;
    if (provider && modelId) this.#append(modelNamed(provider, modelId), "model");
    if (thinkingLevel) this.#append({ type: "thinking", level: thinkingLevel }, "thinking");
  }

  read(text: string, lineNumber: number): void {
    if (!/\S/.test(text)) return;
    let problem: string | undefined;
    try {
      const line = parseJson(text, MAX_LINE_DEPTH);
      this.#count++;
      problem = "it is not an entry";
      if (typeof line.type === "string") problem = this.#take(line, lineNumber);
    } catch (error) {
      problem ??= jsonFaultOf(error);
    }
    if (problem) this.problems.push(`line ${lineNumber} is damaged and was left out: ${problem}`);
  }

  /** A branch on which no model was ever chosen goes on with the one that last answered. */
  finish(): void {
    const [leaf, reply] = [this.#last, this.#lastReply];
    if (leaf && !this.#hasModel.get(leaf.id) && reply?.model)
      this.#append(modelNamed(reply.provider, reply.model), "last-model");
  }

  #take(line: Loose, lineNumber: number): string | undefined {
    const isLinear = this.#header.version < 2 || typeof line.id !== "string";
    const key = isLinear ? this.#count : line.id;
    const previous = this.#last;
    const parentId = isLinear ? undefined : line.parentId === null ? null : this.#byId.get(line.parentId);
    const isOrphan = !isLinear && parentId === undefined;
    const lost = this.#lost.get(line.parentId);
    const place = {
      id: this.#freeId(isLinear ? shortId(`${this.#header.id} ${key}`) : String(key)),
      // What came before a lost line is most likely the entry before it. A new root would lose all of that.
      parentId: parentId === undefined ? (lost?.parentId ?? previous?.id ?? null) : parentId,
      at: timeFrom(line.timestamp, previous?.at ?? this.#header.at),
    };
    const fault = this.#add(Object.assign(this.#draftFrom(line, place.at, lineNumber), place));
    if (fault) return fault;
    this.#byId.set(key, place.id);
    if (isOrphan && line.parentId !== undefined && !lost) {
      this.#lost.set(line.parentId, { parentId: place.parentId, childId: place.id });
      this.problems.push(`line ${lineNumber} follows an entry that is missing, so it now follows the one before it`);
    }
    return undefined;
  }

  #freeId(wanted: string): string {
    return this.#hasModel.has(wanted) ? this.#freeId(shortId(`${wanted} ${this.#hasModel.size}`)) : wanted;
  }

  #add(candidate: Loose): string | undefined {
    const fault = eventFault({ type: "entry.imported", entry: candidate });
    if (fault) return fault.replace("entry.imported: ", "");
    const entry = candidate as Entry;
    this.entries.push(entry);
    this.#last = entry;
    if (entry.type === "message" && entry.message.role === "assistant") {
      this.#lastReply = entry.message;
      this.#replyIds.add(entry.id);
    }
    this.#hasModel.set(entry.id, entry.type === "model" || Boolean(this.#hasModel.get(entry.parentId)));
    return undefined;
  }

  #append(draft: Loose, name: string): void {
    const { id: parentId = null, at = this.#header.at } = this.#last ?? {};
    this.#add({ ...draft, id: this.#freeId(shortId(`${this.#header.id} ${name}`)), parentId, at });
  }

  #targetOf(id: unknown): unknown {
    return this.#byId.get(id) ?? id;
  }

  /** What has no meaning here keeps its place in the tree, since other entries point at it. */
  #setAside(kind: unknown, data: Loose, lineNumber: number): Loose {
    if (!this.#unknownKinds.has(kind))
      this.problems.push(`line ${lineNumber} has the unknown kind "${kind}". Such entries are kept, but not used`);
    this.#unknownKinds.add(kind);
    return { type: "custom", customType: `pi.${kind}`, data };
  }

  #draftFrom(line: Loose, at: number, lineNumber: number): Loose {
    switch (line.type) {
      case "message":
      case "custom_message": {
        const given = (line.type === "message" ? line.message : { ...line, role: "custom" }) as Loose;
        const message = messageFrom(given, at);
        if (given.role === "system") return { type: "custom", customType: "pi.system" };
        return message ? { type: "message", message } : this.#setAside(given.role, given, lineNumber);
      }
      case "compaction": {
        const first = line.firstKeptEntryId ?? line.firstKeptEntryIndex;
        const firstKeptEntryId =
          first === 0 ? this.#hasModel.keys().next().value : (this.#byId.get(first) ?? this.#lost.get(first)?.childId);
        const tokensBefore = line.tokensBefore ?? 0;
        return { type: "compaction", ...summaryFrom(line), firstKeptEntryId: firstKeptEntryId ?? null, tokensBefore };
      }
      case "branch_summary":
        return { type: "branchSummary", ...summaryFrom(line), fromId: this.#byId.get(line.fromId) ?? null };
      case "model_change":
        return modelNamed(line.provider, line.modelId);
      case "thinking_level_change":
        return isThinkingLevel(String(line.thinkingLevel))
          ? { type: "thinking", level: line.thinkingLevel }
          : this.#setAside(line.thinkingLevel, line, lineNumber);
      case "context_edit": {
        const { content } = (line.replacement ?? {}) as Loose;
        const targetId = this.#targetOf(line.targetId);
        const read = this.#replyIds.has(targetId) ? replyContentFrom : contentFrom;
        return { type: "contextEdit", targetId, content: line.replacement ? read(content) : null };
      }
      case "custom":
        return line.customType === "reprise.reasoning-drop"
          ? { type: "reasoningDrop" }
          : { type: "custom", customType: line.customType, data: line.data };
      case "label":
        return { type: "label", targetId: this.#targetOf(line.targetId), ...picked(line, "label") };
      case "session_info":
        return { type: "name", name: line.name ?? "" };
      case "usage":
        return { ...picked(line, "type", "kind", "provider", "model"), usage: usageFrom(line.usage) };
      default:
        return this.#setAside(line.type, line, lineNumber);
    }
  }
}
