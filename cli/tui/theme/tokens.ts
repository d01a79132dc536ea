// biome-ignore format: grouped by area
export const FOREGROUNDS = [
  "accent", "border", "borderAccent", "borderMuted", "success", "error", "warning", "muted", "dim", "text",
  "scrollbarTrack", "scrollbarThumb", "searchMatchText",
  "thinkingText", "userMessageText", "customMessageText", "customMessageLabel", "toolTitle", "toolOutput",
  "mdHeading", "mdLink", "mdLinkUrl", "mdCode", "mdCodeBlock", "mdCodeBlockBorder", "mdQuote", "mdQuoteBorder",
  "mdHr", "mdListBullet",
  "toolDiffAdded", "toolDiffRemoved", "toolDiffContext",
  "syntaxComment", "syntaxKeyword", "syntaxFunction", "syntaxVariable", "syntaxString", "syntaxNumber", "syntaxType",
  "syntaxOperator", "syntaxPunctuation",
  "thinkingOff", "thinkingMinimal", "thinkingLow", "thinkingMedium", "thinkingHigh", "thinkingXhigh", "thinkingMax",
  "bashMode",
] as const;

// biome-ignore format: one row
export const BACKGROUNDS = [
  "selectedBg", "searchMatchBg", "userMessageBg", "customMessageBg", "toolPendingBg", "toolSuccessBg", "toolErrorBg",
] as const;

export type ThemeColor = (typeof FOREGROUNDS)[number];
export type ThemeBg = (typeof BACKGROUNDS)[number];
export type ThemeToken = ThemeColor | ThemeBg;
export type Appearance = "dark" | "light";

/** `#rrggbb`, an index into the terminal's 256 colours, or `""` for the terminal's own default. */
export type Colour = string | number;

export interface Palette {
  name: string;
  appearance: Appearance;
  colors: Record<ThemeToken, Colour>;
}
