export type ImageProtocol = "kitty" | "iterm2";

type Env = Record<string, string | undefined>;

/** The terminals that can do more than text, by what they put in `TERM`, `TERM_PROGRAM` or `LC_TERMINAL`. */
const TERMINALS: [name: RegExp, images: ImageProtocol | undefined, notification: (text: string) => string][] = [
  [/kitty/, "kitty", (text): string => `\x1b]99;;${text}\x1b\\`],
  [/ghostty/, "kitty", (text): string => `\x1b]9;${text}\x07`],
  [/iTerm|WezTerm/, "iterm2", (text): string => `\x1b]9;${text}\x07`],
  [/\bfoot\b/, undefined, (text): string => `\x1b]777;notify;reprise;${text}\x07`],
];

/** A multiplexer passes none of this on, though it may keep the variables of the terminal around it. */
function known({ TERM = "", TERM_PROGRAM, LC_TERMINAL, TMUX, ZELLIJ }: Env): (typeof TERMINALS)[number] | undefined {
  if (TMUX || ZELLIJ || /^(tmux|screen)/.test(TERM)) return undefined;
  return TERMINALS.find(([name]) => name.test(`${TERM} ${TERM_PROGRAM ?? LC_TERMINAL}`));
}

export function imageProtocol(setting: ImageProtocol | "auto" | false = "auto"): ImageProtocol | undefined {
  const wanted = setting === "auto" ? process.env.PI_IMAGE_PROTOCOL : setting || "none";
  if (wanted === "kitty" || wanted === "iterm2") return wanted;
  return wanted === "none" ? undefined : known(process.env)?.[1];
}

/** The sequence for a desktop notification, if the terminal has one. The text is already inert. */
export function notification(text: string): string | undefined {
  return known(process.env)?.[2](text);
}
