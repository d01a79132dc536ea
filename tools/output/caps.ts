import type { ModelSpec } from "../../events/model.ts";
import { MAX_BYTES, MAX_LINES } from "../truncate.ts";

/** How much one result may hold. */
export interface Caps {
  /** Of a command's output. */
  commandBytes: number;
  /** Of a file, or of a search's list. */
  fileBytes: number;
  lines: number;
  /** In characters. */
  lineLength: number;
}

export const USUAL_CAPS: Caps = { commandBytes: 16_000, fileBytes: MAX_BYTES, lines: MAX_LINES, lineLength: 2000 };
const LEAST_WINDOW = 4000;

/** The bytes that fill about a quarter of a model's window. No result is larger. */
export function roomIn(model: ModelSpec | undefined): number {
  return Math.max(LEAST_WINDOW, model?.contextWindow || Infinity);
}

/** The user's caps, lowered for a small window. */
export function capsFor(model: ModelSpec | undefined, chosen: Partial<Caps> = {}): Caps {
  const { commandBytes, fileBytes, lines, lineLength } = { ...USUAL_CAPS, ...chosen };
  const room = roomIn(model);
  return {
    commandBytes: Math.min(commandBytes, Math.floor(room / 2)),
    fileBytes: Math.min(fileBytes, room),
    lines,
    lineLength: Math.min(lineLength, Math.floor(room / 8)),
  };
}
