import { Unicode11Addon } from "@xterm/addon-unicode11";
import xterm from "@xterm/headless";
import { onTestFinished, vi } from "vitest";
import { Markdown } from "../../cli/tui/markdown/markdown.ts";
import { stripStyles } from "../../cli/tui/text/width.ts";
import { DARK } from "../../cli/tui/theme/palettes.ts";
import { setTheme, Theme, theme } from "../../cli/tui/theme/theme.ts";
import { diffRows } from "../../cli/tui/transcript/diff.ts";
import { Transcript, type TranscriptOptions } from "../../cli/tui/transcript/transcript.ts";
import { asContent, emptyReply, NO_USAGE, textResult } from "../../events/content.ts";
import type { AssistantMessage, Message } from "../../events/messages.ts";
import type { BlockEvent } from "../../events/model.ts";
import type { Header, LogRecord } from "../../events/records.ts";
import type { Delta } from "../../projections/news.ts";
import { FullFold } from "../../projections/state.ts";
import { createView } from "../../projections/view.ts";

export const bare = (rows: readonly string[]) => rows.map((row) => stripStyles(row).trimEnd());

/** Sets the dark theme, and waits until everything that loads lazily is there. */
export async function ready() {
  setTheme(new Theme(DARK, "truecolor"));
  const stage = staged();
  stage.update({ type: "toolcall_start", contentIndex: 0, id: "a", toolName: "read" });
  stage.update({ type: "toolcall_delta", contentIndex: 0, delta: '{"path":"found' });
  const isReady = () =>
    [
      new Markdown("```js\nconst a\n```").render(40).join().includes(theme.getFgAnsi("syntaxKeyword")),
      diffRows("@@ -1 +1 @@\n-same words a\n+same words b", 40).join().includes("\x1b[7m"),
      stage.text().includes("found"),
    ].every(Boolean);
  await vi.waitUntil(isReady, { timeout: 30_000 });
  stage.transcript.dispose();
}

export const user = (text: string): Message => ({ role: "user", content: asContent(text), timestamp: 0 });

export function reply(content: string | AssistantMessage["content"], more: Partial<AssistantMessage> = {}): Message {
  const blocks = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
  return { ...emptyReply({ api: "a", provider: "p", id: "m" }, 0), content: blocks, stopReason: "stop", ...more };
}

export const call = (id: string, name: string, args: object) => ({
  type: "toolCall" as const,
  id,
  name,
  arguments: { ...args },
});

export function result(toolCallId: string, text: string, more: object = {}): Message {
  return { role: "toolResult", toolCallId, toolName: "", ...textResult(text), isError: false, timestamp: 0, ...more };
}

export const numbered = (count: number, word = "line") => Array.from({ length: count }, (_, n) => `${word} ${n + 1}`);

/** A transcript on a clock that the test moves. */
export function staged({
  width = 60,
  height = 20,
  ...options
}: Partial<TranscriptOptions> & { width?: number; height?: number } = {}) {
  const view = createView();
  const clock = { now: 1_000_000 };
  const size = { width, height };
  const transcript = new Transcript(view, { cwd: "/work", requestRender() {}, now: () => clock.now, ...options });
  const fold = new FullFold({ type: "header", id: "s", at: 0, cwd: "/work" } as unknown as Header);
  const hear = (delta: Delta) => view.trigger.heard({ news: { delta } });
  /** Each event or fact is folded as a record of its own. */
  const send = (...happenings: object[]) => {
    for (const event of happenings) {
      const record = { seq: fold.state.seq + 1, at: clock.now, event } as LogRecord;
      view.trigger.heard({ news: { record, changes: fold.apply(record) } });
    }
  };
  const rows = () => transcript.render(size.width, size.height);
  const say = (...messages: Message[]) =>
    send(
      ...messages.map((message) => ({ type: "entry.added", actor: "session", entry: { type: "message", message } })),
    );
  return {
    view,
    clock,
    size,
    transcript,
    send,
    say,
    rows,
    hear,
    update: (event: BlockEvent) => hear({ type: "reply.streamed", usage: NO_USAGE, event }),
    /** Starts a turn with these calls, which are then `tool:1.0`, `tool:1.1` and so on. */
    calls(...calls: ReturnType<typeof call>[]) {
      const actor = "turn:1";
      send(
        { type: "turn.started", actor },
        { type: "model.replied", actor, message: reply(calls) },
        { type: "reply.kept", actor },
      );
    },
    ran(name: string, args: object, text: string, more: object = {}) {
      say(reply([call("c", name, args)]), result("c", text, more));
    },
    text: () => bare(rows()).join("\n").trim(),
    /** Where some text stands on screen. */
    find(words: string) {
      const shown = bare(rows());
      const y = shown.findIndex((row) => row.includes(words));
      if (y < 0) throw new Error(`"${words}" is not on screen:\n${shown.join("\n")}`);
      return { x: shown[y]!.indexOf(words), y };
    },
  };
}

/** A terminal emulator that has been sent these rows. */
export async function emulated(rows: readonly string[], columns: number) {
  const terminal = new xterm.Terminal({ cols: columns, rows: rows.length + 1, allowProposedApi: true });
  onTestFinished(() => terminal.dispose());
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  const obeyed: string[] = [];
  terminal.onTitleChange((title) => obeyed.push(`title ${title}`));
  terminal.onBell(() => obeyed.push("bell"));
  terminal.onData((data) => obeyed.push(`reply ${data}`));
  terminal.parser.registerOscHandler(52, () => obeyed.push("clipboard") > 0);
  await new Promise<void>((done) => terminal.write(`${rows.join("\r\n")}\r\n.`, done));
  const line = (y: number) => terminal.buffer.active.getLine(y)!;
  return {
    obeyed,
    lines: rows.map((_, y) => line(y).translateToString(true).trimEnd()),
    cell: (x: number, y: number) => line(y).getCell(x)!,
    /** Whether text after the rows is free of their styles, and where it belongs. */
    isClean: line(rows.length).translateToString(true) === "." && !!line(rows.length).getCell(0)!.isAttributeDefault(),
  };
}
