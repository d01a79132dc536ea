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

/** The user's caps, lowered so that a file takes about a quarter of a small window, and a command an eighth. */
export function capsFor(model: ModelSpec | undefined, chosen: Partial<Caps> = {}): Caps {
  const { commandBytes, fileBytes, lines, lineLength } = { ...USUAL_CAPS, ...chosen };
  const tokens = Math.max(LEAST_WINDOW, model?.contextWindow || Infinity);
  return {
    commandBytes: Math.min(commandBytes, Math.floor(tokens / 2)),
    fileBytes: Math.min(fileBytes, tokens),
    lines,
    lineLength: Math.min(lineLength, Math.floor(tokens / 8)),
  };
}
