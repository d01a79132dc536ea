// A `todo` tool: the model keeps a list of steps, which stays in sight above the editor. /todos shows all of it.
//
// The list lives in the details of the tool's results, so it follows the session through a resume, /tree and undo.
import { stripVTControlCharacters } from "node:util";
import type { AgentToolResult, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

const MARKS = { pending: "○", active: "●", done: "✓" };
const COLOURS = { pending: "text", active: "accent", done: "dim" } as const;
const WIDGET_ROWS = 5;

interface Item {
  text: string;
  status: keyof typeof MARKS;
}

const isOpen = (item: Item): boolean => item.status !== "done";
const lineOf = ({ status, text }: Item): string => `${MARKS[status]} ${stripVTControlCharacters(text)}`;
const progressOf = (items: Item[]): string => `${items.filter((item) => !isOpen(item)).length} of ${items.length} done`;

function listOnBranch(ctx: ExtensionContext): Item[] {
  for (const entry of ctx.sessionManager.getBranch().toReversed()) {
    const message = entry.type === "message" ? entry.message : undefined;
    if (message?.role === "toolResult" && message.toolName === "todo" && !message.isError)
      return (message.details as { items?: Item[] } | undefined)?.items ?? [];
  }
  return [];
}

export default function todo(pi: ExtensionAPI): void {
  let items: Item[] = [];

  function show(next: Item[], ctx: ExtensionContext): void {
    items = next;
    if (!ctx.hasUI) return;
    const { theme } = ctx.ui;
    // A long list is shown from the last finished step on.
    const first = Math.max(0, Math.min(items.findIndex(isOpen) - 1, items.length - WIDGET_ROWS));
    const rows = items.slice(first, first + WIDGET_ROWS).map((item) => theme.fg(COLOURS[item.status], lineOf(item)));
    const heading = theme.fg("muted", `Todo · ${progressOf(items)}`);
    ctx.ui.setWidget("todo", items.some(isOpen) ? [heading, ...rows] : undefined);
  }

  pi.on("session_start", (_event, ctx) => show(listOnBranch(ctx), ctx));
  pi.on("session_tree", (_event, ctx) => show(listOnBranch(ctx), ctx));

  // A summary may leave the list out.
  pi.on("session_compact", () => {
    const content = `Your todo list:\n${items.map(({ status, text }) => `- ${status}: ${text}`).join("\n")}`;
    if (items.some(isOpen)) pi.sendMessage({ customType: "todo", content, display: false });
  });

  pi.registerTool({
    name: "todo",
    label: "todo",
    description: "Replace your todo list, which the user sees. Give every item each time.",
    promptSnippet: "Keep a list of the steps of a longer task",
    promptGuidelines: ["Use todo for work of three steps or more. Keep one item active, and mark it done at once."],
    parameters: Type.Object({
      items: Type.Array(
        Type.Object({
          text: Type.String({ minLength: 1 }),
          status: Type.Unsafe<Item["status"]>({ type: "string", enum: Object.keys(MARKS) }),
        }),
      ),
    }),
    exposure: "model-only",
    // It changes no file, so it needs no approval and may run again after a crash.
    access: "read",

    async execute(_id, args, _signal, _onUpdate, ctx): Promise<AgentToolResult<unknown>> {
      show(args.items, ctx);
      return { content: [{ type: "text", text: progressOf(items) }], details: { items } };
    },

    renderCall: (_args, theme) => ({
      invalidate: (): void => {},
      render: (): string[] => [theme.fg("toolTitle", theme.bold("todo"))],
    }),
  });

  pi.registerCommand("todos", {
    description: "Show the todo list",
    handler: async (_args, ctx) => ctx.ui.notify(items.map(lineOf).join("\n") || "The todo list is empty."),
  });
}
