import type { Appearance, Colour, Palette } from "./tokens.ts";

type Hue = "red" | "orange" | "yellow" | "green" | "teal" | "blue" | "violet" | "pink";
type Grey = "muted" | "dim" | "faint";
type Panel = "selected" | "match" | "user" | "custom" | "pending" | "added" | "removed";

/** Body text stays in the terminal's own colour, so it is readable even if the appearance was guessed wrong. */
function palette(name: string, appearance: Appearance, ink: Record<Hue | Grey | Panel | "onPanel", Colour>): Palette {
  const { red, orange, yellow, green, teal, blue, violet, pink, muted, dim, faint, onPanel } = ink;
  // biome-ignore format: grouped by area
  const colors = {
    accent: teal, border: blue, borderAccent: teal, borderMuted: faint,
    success: green, error: red, warning: yellow, muted, dim, text: "",
    scrollbarTrack: faint, scrollbarThumb: muted, searchMatchText: onPanel,
    thinkingText: dim, userMessageText: onPanel, customMessageText: onPanel, customMessageLabel: violet,
    toolTitle: "", toolOutput: muted,
    mdHeading: teal, mdLink: blue, mdLinkUrl: dim, mdCode: orange, mdCodeBlock: "", mdCodeBlockBorder: faint,
    mdQuote: muted, mdQuoteBorder: dim, mdHr: faint, mdListBullet: teal,
    toolDiffAdded: green, toolDiffRemoved: red, toolDiffContext: muted,
    syntaxComment: dim, syntaxKeyword: violet, syntaxFunction: blue, syntaxVariable: "", syntaxString: green,
    syntaxNumber: orange, syntaxType: yellow, syntaxOperator: teal, syntaxPunctuation: muted,
    thinkingOff: faint, thinkingMinimal: dim, thinkingLow: teal, thinkingMedium: blue, thinkingHigh: violet,
    thinkingXhigh: pink, thinkingMax: red, bashMode: orange,
    selectedBg: ink.selected, searchMatchBg: ink.match, userMessageBg: ink.user, customMessageBg: ink.custom,
    toolPendingBg: ink.pending, toolSuccessBg: ink.added, toolErrorBg: ink.removed,
  };
  return { name, appearance, colors };
}

// biome-ignore format: hues, greys, panels
export const DARK: Palette = palette("dark", "dark", {
  red: "#f2837f", orange: "#eba875", yellow: "#e3c577", green: "#8fcf8a", teal: "#62cbc2", blue: "#7fb2f5",
  violet: "#bb9df2", pink: "#ec92c8",
  muted: "#a3abb8", dim: "#838c9b", faint: "#4d5563", onPanel: "#e4e8ef",
  selected: "#2f4260", match: "#6b5518", user: "#2a303b", custom: "#2e2940", pending: "#252930", added: "#1b3324",
  removed: "#3e2225",
});

// biome-ignore format: hues, greys, panels
export const LIGHT: Palette = palette("light", "light", {
  red: "#bf2f35", orange: "#a84e0c", yellow: "#856200", green: "#1f7434", teal: "#05757a", blue: "#1c5fc4",
  violet: "#7443c2", pink: "#b02e84",
  muted: "#525b68", dim: "#6b7482", faint: "#b4bbc6", onPanel: "#1d232c",
  selected: "#d2e2fa", match: "#fbe48c", user: "#eceff4", custom: "#f1ecfb", pending: "#f3f4f6", added: "#e0f6e4",
  removed: "#fde7e7",
});

/** For a terminal that does not say what its background is: its own colours, and no panels. */
// biome-ignore format: hues, greys, panels
export const TERMINAL: Palette = palette("system", "dark", {
  red: 1, orange: 3, yellow: 3, green: 2, teal: 6, blue: 12, violet: 5, pink: 13,
  muted: 245, dim: 244, faint: 242, onPanel: "",
  selected: "", match: "", user: "", custom: "", pending: "", added: "", removed: "",
});
