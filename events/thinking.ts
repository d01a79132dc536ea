import type { ModelSpec, ThinkingLevel } from "./model.ts";

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

export function isThinkingLevel(word: string): word is ThinkingLevel {
  return (THINKING_LEVELS as readonly string[]).includes(word);
}

/** A reasoning model has every level up to `high` that its map does not rule out, and the higher ones that it names. */
export function thinkingLevelsOf(model: ModelSpec): ThinkingLevel[] {
  if (!model.reasoning) return ["off"];
  return THINKING_LEVELS.filter((level) => {
    const word = model.thinkingLevelMap?.[level];
    return level === "xhigh" || level === "max" ? typeof word === "string" : word !== null;
  });
}

/** The level itself, else the nearest one above that the model has, else the nearest below. */
export function clampThinking(model: ModelSpec, level: ThinkingLevel): ThinkingLevel {
  const levels = thinkingLevelsOf(model);
  const wanted = THINKING_LEVELS.indexOf(level);
  return levels.find((other) => THINKING_LEVELS.indexOf(other) >= wanted) ?? levels.at(-1) ?? "off";
}
