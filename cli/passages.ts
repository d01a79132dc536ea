import { styleText } from "node:util";
import { plainText } from "../events/common/plain-text.ts";
import { narrate, type Passage } from "../projections/narration.ts";
import type { PublicEvent } from "../projections/pi/events.ts";

const COLOURS = {
  user: "cyan",
  agent: "magenta",
  call: "yellow",
  result: "green",
  error: "red",
  note: "gray",
} as const;

function format({ kind, heading, body }: Passage): string {
  const title = `[${plainText(heading)}]`;
  const isColoured = process.stdout.isTTY && process.stdout.hasColors();
  return `${isColoured ? styleText(COLOURS[kind], title) : title}\n${body ? `${plainText(body).replace(/^(?=.)/gm, "  ")}\n` : ""}\n`;
}

/** An event as text for a terminal. Most events give none. */
export function passagesOf(event: PublicEvent): string {
  return narrate(event).map(format).join("");
}
