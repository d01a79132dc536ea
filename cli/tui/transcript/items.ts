import { shortCount } from "../../../events/common/wording.ts";
import { textOf } from "../../../events/content.ts";
import type { Content, CustomMessage } from "../../../events/messages.ts";
import { FILES_CHANGED } from "../../../events/seen.ts";
import { withSkillNamed } from "../../../projections/overview.ts";
import type { Item, NoticeItem, ProseItem, SummaryItem } from "../../../projections/view/state.ts";
import type { Component } from "../text/component.ts";
import { inert, inertLine } from "../text/inert.ts";
import { HANDLE, ORNAMENT, TEXT_ENDS } from "../text/marks.ts";
import { pad, truncate } from "../text/row.ts";
import { mapRows, type Rows, stack } from "../text/rows.ts";
import { wrapMarked } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import type { ThemeBg } from "../theme/tokens.ts";
import { callRows, shellRows } from "./call.ts";
import { imageRows } from "./images.ts";
import { folded, outputRows, withImagesNamed } from "./output.ts";
import type { ProseType } from "./renderers.ts";
import { hanging, narrower, type Scene } from "./scene.ts";

const FOLDED_ROWS = 14;
const NOTICE_LOOKS = {
  info: ["·", "muted"],
  warning: ["!", "warning"],
  error: ["✗", "error"],
  retried: ["↻", "muted"],
} as const;
/** What reprise's own messages to the model are called on screen. An extension's go by their type. */
const LABELS = new Map([
  ["job", "Background job"],
  ["files", "Files taken back"],
  [FILES_CHANGED, "Changed by somebody else"],
  ["errors", "Errors in changed files"],
  ...["nudge", "loop-guard", "answer"].map((type) => [type, "Reminder to the model"] as const),
]);

function panel(background: ThemeBg, rows: Rows, width: number): Rows {
  return mapRows(rows, (row) => theme.bg(background, pad(row + TEXT_ENDS, width)));
}

function markdownRows(text: string, messageType: ProseType, scene: Scene, isStreaming: boolean = false): Rows {
  const { memory, renderers, width: availableWidth } = scene;
  if (isStreaming && !renderers.markdown) memory.markdown.growTo(text);
  else memory.markdown.setText(renderers.markdown?.(text, { messageType, isStreaming, availableWidth }) ?? text);
  return memory.markdown.rows(availableWidth);
}

/** A prompt is shown as it was typed, but for the text of a skill, which is named until it is unfolded. */
function promptRows(content: Content, scene: Scene): Rows {
  const typed = withImagesNamed(content).replace(/\r\n?/g, "\n").trim();
  const text = scene.open ? typed : withSkillNamed(typed);
  const within = narrower(scene, 3);
  const shown = scene.renderers.markdown?.(text, {
    messageType: "user",
    isStreaming: false,
    availableWidth: within.width,
  });
  const preview = { rows: FOLDED_ROWS, from: "start", colour: "userMessageText" } as const;
  const rows = hanging(
    `${HANDLE}${theme.fg("accent", theme.bold("❯"))} `,
    "  ",
    stack([outputRows(shown ?? text, preview, within), imageRows(content, within)]),
  );
  return panel("userMessageBg", rows, scene.width);
}

function foldTitle(title: string, { open, width }: Scene): string {
  return HANDLE + ORNAMENT + truncate(`${theme.fg("dim", open ? "▾" : "▸")} ${title}`, width);
}

function thinkingRows({ text, live }: ProseItem, scene: Scene): Rows {
  if (!live && text.trim() === "") return [];
  const musing = (row: string): string => theme.fg("thinkingText", theme.italic(row));
  const label = (!scene.open && scene.renderers.thinkingLabel) || (live ? "Thinking…" : "Thinking");
  const title = [foldTitle(musing(inertLine(label)), scene)];
  if (!scene.open) return title;
  return stack([
    title,
    hanging("  ", "  ", mapRows(markdownRows(text, "assistant-thinking", narrower(scene, 2), live), musing)),
  ]);
}

function summaryRows({ of, text, tokensBefore, tokensAfter }: SummaryItem, scene: Scene): Rows {
  const name = theme.fg(
    "customMessageLabel",
    theme.bold(of === "branch" ? "Summary of the branch left behind" : "Compacted"),
  );
  const sizes = tokensBefore
    ? ` from ${shortCount(tokensBefore)}${tokensAfter ? ` to about ${shortCount(tokensAfter)}` : ""} tokens`
    : "";
  const body = scene.open ? hanging("  ", "  ", markdownRows(text, "summary", narrower(scene, 3))) : [];
  return panel("customMessageBg", stack([[foldTitle(name + theme.fg("muted", sizes), scene)], body]), scene.width);
}

function customRows(message: CustomMessage, scene: Scene): Rows {
  const renderer = scene.renderers.messages?.get(message.customType);
  const options = { expanded: scene.open, outputPad: 0 };
  const own =
    renderer &&
    scene.memory.foreign("message", [renderer, message, scene.open], scene.width, () =>
      renderer(message, options, theme),
    );
  if (own) return own;
  const within = narrower(scene, 3);
  const label = truncate(
    theme.fg("customMessageLabel", `◆ ${theme.bold(inertLine(LABELS.get(message.customType) ?? message.customType))}`),
    scene.width,
  );
  const body = mapRows(markdownRows(textOf(message.content), "custom", within), (row) =>
    theme.fg("customMessageText", row),
  );
  return panel(
    "customMessageBg",
    stack([[HANDLE + label], hanging("  ", "  ", folded(body, FOLDED_ROWS, within))]),
    scene.width,
  );
}

function noticeRows({ level, text }: NoticeItem, scene: Scene): Rows {
  const [mark, colour] = NOTICE_LOOKS[level];
  const within = narrower(scene, 2);
  const rows = wrapMarked(theme.fg(colour, inert(text).trim()), within.width);
  const shown = level === "info" ? rows : folded(rows, level === "retried" ? 3 : FOLDED_ROWS, within);
  if (level !== "error") return hanging(`${theme.fg(colour, mark)} `, "  ", shown);
  return panel("toolErrorBg", hanging(`${theme.fg(colour, mark)} `, `${theme.fg(colour, "┃")} `, shown), scene.width);
}

export function itemRows(item: Item, scene: Scene): Rows {
  const { memory, width, open } = scene;
  switch (item.kind) {
    case "user":
      return promptRows(item.content, scene);
    case "text":
      return markdownRows(item.text, "assistant", scene, item.live);
    case "thinking":
      return thinkingRows(item, scene);
    case "call":
      return callRows(item, scene);
    case "shell":
      return shellRows(item, scene);
    case "summary":
      return summaryRows(item, scene);
    case "custom":
      return customRows(item.message, scene);
    case "notice":
      return noticeRows(item, scene);
    case "log":
      return outputRows(item.text, { rows: 0, from: "start" }, { ...scene, open: true });
    case "entry": {
      const renderer = scene.renderers.entries?.get(item.entry.customType);
      const make = (): Component | undefined => renderer?.(item.entry, { expanded: open, outputPad: 0 }, theme);
      return memory.foreign("entry", [renderer, item, open], width, make) ?? [];
    }
    case "attachment":
      return (
        memory.foreign("attachment", [item.attachment], width, () => item.attachment as Component | undefined) ?? []
      );
  }
}
