import type { Settings } from "../../../actors/workspace/index.ts";
import { messageText, textOf, toolCallsOf } from "../../../events/content.ts";
import type { Entry } from "../../../events/entries.ts";
import type { ToolCall } from "../../../events/messages.ts";
import type { Handlers } from "../input/keybindings.ts";
import { inertLine } from "../text/inert.ts";
import { spread, truncateStart } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import type { ThemeColor } from "../theme/tokens.ts";
import type { Focusable } from "../widgets/focusable.ts";
import { Picker } from "../widgets/picker.ts";
import { type OutlineRow, outline } from "./outline.ts";

type Filter = NonNullable<Settings["treeFilterMode"]>;
type Row = OutlineRow<Entry>;

const FILTERS: Record<Filter, string> = {
  default: "",
  "no-tools": "no tools",
  "user-only": "prompts",
  "labeled-only": "labelled",
  all: "everything",
};
const PREVIEW_CHARS = 400;

export interface TreeOptions {
  leafId: string | null;
  filter: Filter;
  labelOf(id: string): string | undefined;
  editLabel(entry: Entry): Promise<void>;
  copy(text: string): void;
  done(entry?: Entry): void;
}

function roleOf(entry: Entry): string {
  return entry.type === "message" ? entry.message.role : entry.type;
}

/** A reply that only calls tools is told by its results, and bookkeeping is not part of the conversation. */
export function isConversation(entry: Entry): boolean {
  if (entry.type !== "message") return entry.type === "compaction" || entry.type === "branchSummary";
  const { message } = entry;
  if (message.role === "custom") return message.display;
  return message.role !== "assistant" || message.stopReason !== "toolUse" || textOf(message.content).trim() !== "";
}

/** `/tree`: every branch of the session, to search, label and move in. */
export class TreePicker implements Focusable {
  readonly #options: TreeOptions;
  readonly #picker: Picker<Row>;
  readonly #calls = new Map<string, ToolCall>();
  readonly #folded = new Set<string>();
  readonly #searchText = new WeakMap<Entry, string>();
  #entries: readonly Entry[] = [];
  #isWhole = false;
  #filter: Filter;
  #showsTimes = false;
  #hereId: string | undefined;

  constructor(options: TreeOptions) {
    this.#options = options;
    this.#filter = options.filter;
    this.#picker = new Picker<Row>({
      title: (): string =>
        ["Session tree", FILTERS[this.#filter], !this.#isWhole && "reading the rest…"].filter(Boolean).join(" · "),
      placeholder: "Type to search",
      verb: "go there",
      maxRows: 20,
      items: (query): Row[] => this.#rows(query),
      idOf: ({ node }): string => node.id,
      draw: (row, width): string => this.#draw(row, width),
      choose: ({ node }): void => options.done(node),
      cancel: options.done,
      keys: this.#keys(),
      hints: [
        ["app.tree.editLabel", "label"],
        ["app.tree.foldOrUp", "fold"],
        ["app.message.copy", "copy"],
        ["app.tree.filter.userOnly", "prompts"],
        ["app.tree.filter.noTools", "no tools"],
        ["app.tree.filter.labeledOnly", "labelled"],
        ["app.tree.filter.all", "everything"],
      ],
    });
  }

  /** Takes the entries, parents first: of the whole session, or of its latest part while the rest is read. */
  show(entries: readonly Entry[], isWhole: boolean): void {
    const isFirst = this.#picker.list.selected === undefined;
    this.#entries = entries;
    this.#isWhole = isWhole;
    for (const entry of entries)
      if (entry.type === "message" && entry.message.role === "assistant")
        for (const call of toolCallsOf(entry.message)) this.#calls.set(call.id, call);
    this.#picker.refresh();
    if (isFirst) this.#picker.select(({ node }) => node.id === this.#hereId);
  }

  render(width: number): string[] {
    return this.#picker.render(width);
  }

  handleInput(data: string): void {
    this.#picker.handleInput(data);
  }

  #keys(): Handlers {
    const toggle = (filter: Filter) => (): void => this.#setFilter(this.#filter === filter ? "default" : filter);
    const names = Object.keys(FILTERS) as Filter[];
    const cycle = (step: number) => (): void =>
      this.#setFilter(names.at((names.indexOf(this.#filter) + step) % names.length) ?? "default");
    const onSelected = (act: (entry: Entry) => void) => (): void => {
      if (this.#picker.list.selected) act(this.#picker.list.selected.node);
    };
    return {
      "app.tree.filter.default": toggle("default"),
      "app.tree.filter.noTools": toggle("no-tools"),
      "app.tree.filter.userOnly": toggle("user-only"),
      "app.tree.filter.labeledOnly": toggle("labeled-only"),
      "app.tree.filter.all": toggle("all"),
      "app.tree.filter.cycleForward": cycle(1),
      "app.tree.filter.cycleBackward": cycle(-1),
      "app.tree.foldOrUp": (): void => this.#foldOrJump(-1),
      "app.tree.unfoldOrDown": (): void => this.#foldOrJump(1),
      "app.tree.toggleLabelTimestamp": (): void => {
        this.#showsTimes = !this.#showsTimes;
      },
      "app.tree.editLabel": onSelected((entry) => this.#options.editLabel(entry).then(() => this.#picker.refresh())),
      "app.message.copy": onSelected((entry) =>
        this.#options.copy(entry.type === "message" ? messageText(entry.message) : this.#describe(entry)[2]),
      ),
    };
  }

  #setFilter(filter: Filter): void {
    this.#filter = filter;
    this.#picker.refresh();
  }

  #foldOrJump(direction: -1 | 1): void {
    const { list } = this.#picker;
    const row = list.selected;
    if (!row) return;
    const isFolded = this.#folded.has(row.node.id);
    if (direction > 0 && isFolded) this.#folded.delete(row.node.id);
    else if (direction < 0 && row.startsBranch && row.hasChildren && !isFolded) this.#folded.add(row.node.id);
    else
      do list.moveBy(direction);
      while (!list.selected?.startsBranch && list.index > 0 && list.index < list.items.length - 1);
    this.#picker.refresh();
  }

  #rows(query: string): Row[] {
    const { leafId, labelOf } = this.#options;
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const passes: (entry: Entry) => boolean = {
      default: isConversation,
      "no-tools": (entry: Entry): boolean => isConversation(entry) && roleOf(entry) !== "toolResult",
      "user-only": (entry: Entry): boolean => roleOf(entry) === "user",
      "labeled-only": (entry: Entry): boolean => labelOf(entry.id) !== undefined,
      all: (): boolean => true,
    }[this.#filter];
    const holds = (entry: Entry, word: string): boolean => {
      const text = this.#searchText.get(entry) ?? this.#describe(entry).slice(1).join(" ").toLowerCase();
      this.#searchText.set(entry, text);
      return text.includes(word) || (labelOf(entry.id)?.toLowerCase().includes(word) ?? false);
    };
    const shows = (entry: Entry): boolean => passes(entry) && words.every((word) => holds(entry, word));
    const rows = outline(this.#entries, { leafId, shows, folded: words.length > 0 ? new Set() : this.#folded });
    this.#hereId ??= rows.findLast((row) => row.isOnPath)?.node.id;
    return rows;
  }

  #draw({ node, guide, isOnPath }: Row, width: number): string {
    const [colour, kind, text] = this.#describe(node);
    const label = this.#options.labelOf(node.id);
    const mark = this.#folded.has(node.id) ? "+" : isOnPath ? "•" : " ";
    const preview = inertLine(text.slice(0, PREVIEW_CHARS)).trim();
    const left = [
      theme.fg("dim", truncateStart(guide, width >> 1)) + theme.fg("accent", mark),
      label && theme.fg("warning", `[${inertLine(label)}]`),
      theme.fg(colour, inertLine(kind)),
      colour === "muted" || colour === "dim" ? theme.fg(colour, preview) : preview,
    ];
    const time = this.#showsTimes
      ? new Date(node.at).toLocaleString([], { dateStyle: "short", timeStyle: "short" })
      : "";
    const right = [node.id === this.#hereId && theme.fg("accent", "you are here"), theme.fg("dim", time)];
    return spread(left.filter(Boolean).join(" "), width > 40 ? right.filter(Boolean).join(" ") : "", width);
  }

  #describe(entry: Entry): [colour: ThemeColor, kind: string, text: string] {
    if (entry.type === "compaction") return ["warning", "compaction:", entry.summary];
    if (entry.type === "branchSummary") return ["warning", "branch summary:", entry.summary];
    if (entry.type === "model") return ["dim", "model:", `${entry.model.provider}/${entry.model.id}`];
    if (entry.type === "thinking") return ["dim", "thinking:", entry.level];
    if (entry.type === "name") return ["dim", "name:", entry.name];
    if (entry.type === "tools") return ["dim", "tools:", entry.tools.map(({ name }) => name).join(", ")];
    if (entry.type !== "message") return ["dim", entry.type, ""];
    const { message } = entry;
    if (message.role === "user") return ["accent", "user:", messageText(message)];
    if (message.role === "bashExecution") return ["bashMode", "!", message.command];
    if (message.role === "assistant")
      return ["success", "assistant:", messageText(message) || message.errorMessage || `(${message.stopReason})`];
    if (message.role !== "toolResult")
      return ["muted", message.role === "custom" ? "note:" : "summary:", messageText(message)];
    const subject = Object.values(this.#calls.get(message.toolCallId)?.arguments ?? {}).find(
      (value) => typeof value === "string",
    );
    return [message.isError ? "error" : "muted", message.toolName, subject ?? ""];
  }
}
