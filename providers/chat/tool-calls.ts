import { dequal } from "dequal/lite";
import type { ToolCall } from "../../events/messages.ts";
import type { Draft, Reply } from "../wire/reply.ts";
import { parseArguments } from "../wire/tool-arguments.ts";

export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown } | null;
  extra_content?: { google?: { thought_signature?: string } };
}

export interface CallReader {
  read(delta: CallDelta): void;
  end(): void;
}

interface Call {
  draft: Draft<ToolCall>;
  pieces: string[];
  /** How many pieces in a row were the one before with more added. */
  growths: number;
}

/** After so many, the host is taken to send the arguments from their start each time, and only the rest is kept. */
const SURE_GROWTHS = 3;

const squeezed = (json: string): string => json.replace(/\s+/g, "");
const isObject = (json: string): boolean => json.trimEnd().endsWith("}") && !parseArguments(json).argumentsError;
const isSameObject = (a: string, b: string): boolean => dequal(parseArguments(a), parseArguments(b));

function pieceOf({ function: part }: CallDelta): string {
  const piece = part?.arguments ?? "";
  return typeof piece === "string" ? piece : JSON.stringify(piece);
}

/** Some hosts give every call the same index, or none. A name after complete arguments then begins the next. */
function beginsAnother({ block, text }: Draft<ToolCall>, delta: CallDelta): boolean {
  const { id, index, function: part } = delta;
  if (!part?.name || !block.name || id === block.id) return false;
  const isSameCall = part.name === block.name && typeof index === "number";
  if (text === "") return !isSameCall;
  if (!isObject(text)) return false;
  if (id || !isSameCall) return true;
  const piece = pieceOf(delta);
  return !(text === "{}" || squeezed(text).startsWith(squeezed(piece)) || isSameObject(text, piece));
}

/** The arguments, if the pieces end in a whole object and all before it was that same object, or its start. */
function repeated(pieces: readonly string[]): string | undefined {
  const start = pieces.findLastIndex((piece, at) => /^\s*\{/.test(piece) && isObject(pieces.slice(at).join("")));
  if (start < 1) return undefined;
  const [earlier, last] = [pieces.slice(0, start), pieces.slice(start).join("")];
  const whole = squeezed(last);
  let matched = 0;
  const isRepeat = earlier.map(squeezed).every((piece) => {
    if (!whole.startsWith(piece, matched)) matched = 0;
    matched += piece.length;
    return piece === "{}" || whole.startsWith(piece, matched - piece.length);
  });
  return isRepeat || isSameObject(last, earlier.join("")) ? last : undefined;
}

/** Assembles tool calls from their deltas: by index, else by id, else as part of the last. */
export function callReader(reply: Reply): CallReader {
  const calls: Call[] = [];
  const byKey = new Map<number | string, Call>();
  let last: Call | undefined;

  function extend(call: Call, piece: string): void {
    const before = call.pieces.at(-1) ?? "";
    const hasGrown = before.startsWith("{") && piece.length > before.length && piece.startsWith(before);
    call.growths = hasGrown ? call.growths + 1 : 0;
    if (call.growths < SURE_GROWTHS) {
      call.pieces.push(piece);
      reply.append(call.draft, piece);
      return;
    }
    call.pieces = [piece];
    call.draft.text = before;
    reply.append(call.draft, piece.slice(before.length));
  }

  return {
    read(delta): void {
      const key = delta.index ?? delta.id;
      let call = key === undefined || key === null || key === "" ? last : byKey.get(key);
      if (!call && typeof key === "string" && !delta.function?.name) call = last;
      if (!call || beginsAnother(call.draft, delta)) {
        call = { draft: reply.toolCall(delta.id, delta.function?.name), pieces: [], growths: 0 };
        calls.push(call);
        byKey.set(key ?? "", call);
      }
      last = call;
      const { block } = call.draft;
      block.id ||= `${delta.id ?? ""}`;
      block.name ||= `${delta.function?.name ?? ""}`;
      const signature = delta.extra_content?.google?.thought_signature;
      if (signature) block.thoughtSignature = signature;
      const piece = pieceOf(delta);
      if (piece) extend(call, piece);
    },
    end(): void {
      for (const { draft, pieces } of calls)
        if (pieces.length > 1 && !isObject(draft.text)) draft.text = repeated(pieces) ?? draft.text;
    },
  };
}
