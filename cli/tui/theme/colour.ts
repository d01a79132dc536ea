import type { Appearance, Colour } from "./tokens.ts";

export type ColorMode = "truecolor" | "256color" | "none";

export function detectColorMode(env: NodeJS.ProcessEnv = process.env): ColorMode {
  if (env.NO_COLOR || env.TERM === "dumb") return "none";
  const isTrue =
    /^(truecolor|24bit)$/i.test(env.COLORTERM ?? "") ||
    /kitty|ghostty|alacritty|wezterm|foot|direct/.test(env.TERM ?? "") ||
    /^(iTerm\.app|WezTerm|vscode|ghostty)$/.test(env.TERM_PROGRAM ?? "") ||
    env.WT_SESSION !== undefined;
  return isTrue ? "truecolor" : "256color";
}

function channelsOf(hex: string): number[] {
  return [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
}

export function appearanceOfBackground(hex: string): Appearance {
  const [red = 0, green = 0, blue = 0] = channelsOf(hex);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 128 ? "light" : "dark";
}

/** From the reply to `OSC 11 ; ?`, such as `rgb:1e1e/1e1e/2e2e`, or failing that from `COLORFGBG`. */
export function detectAppearance(reply: string = "", env: NodeJS.ProcessEnv = process.env): Appearance | undefined {
  const channels = /rgba?:([\da-f]+)\/([\da-f]+)\/([\da-f]+)/i.exec(reply)?.slice(1);
  if (channels) return appearanceOfBackground(`#${channels.map((digits) => digits.repeat(2).slice(0, 2)).join("")}`);
  const index = /;(\d+)$/.exec(env.COLORFGBG ?? "")?.[1];
  if (index === undefined) return undefined;
  return Number(index) === 7 || Number(index) > 8 ? "light" : "dark";
}

const CUBE_LEVELS = [0, 95, 135, 175, 215, 255];

/** The nearer of the 6x6x6 cube and the grey ramp. */
function nearestIndex(channels: number[]): number {
  const distance = (level: (index: number) => number): number =>
    channels.reduce((sum, channel, index) => sum + (channel - level(index)) ** 2, 0);
  const steps = channels.map((channel) => (channel < 48 ? 0 : Math.max(1, Math.round((channel - 55) / 40))));
  const mean = channels.reduce((sum, channel) => sum + channel) / 3;
  const grey = Math.min(23, Math.max(0, Math.round((mean - 8) / 10)));
  if (distance(() => 8 + 10 * grey) < distance((index) => CUBE_LEVELS[steps[index] ?? 0] ?? 0)) return 232 + grey;
  return 16 + steps.reduce((sum, step) => sum * 6 + step);
}

/** The sequence that sets a foreground (38) or a background (48); empty for the terminal's default. */
export function colourSequence(colour: Colour, layer: 38 | 48, mode: ColorMode): string {
  if (colour === "" || mode === "none") return "";
  if (typeof colour === "number") return `\x1b[${layer};5;${colour}m`;
  const channels = channelsOf(colour);
  return `\x1b[${layer};${mode === "truecolor" ? `2;${channels.join(";")}` : `5;${nearestIndex(channels)}`}m`;
}
