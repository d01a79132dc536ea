import { costWords, elapsed, mainArgument, oneLine, plural } from "../events/common/wording.ts";
import { addUsage, NO_USAGE, textOf } from "../events/content.ts";
import type { Entry } from "../events/entries.ts";
import type { Usage } from "../events/messages.ts";
import { changesOf, restorationsOf } from "../projections/file-changes.ts";
import { closingLine, isChangeOfRun } from "../projections/history/closing-line.ts";
import { callAt } from "../projections/open-calls.ts";
import { isDenial, type Refusal, refusalIn } from "../projections/refusals.ts";
import type { Change } from "../projections/state.ts";
import { usageOf } from "../projections/totals.ts";

export interface Tally {
  turns: number;
  cost: number;
  usage: Omit<Usage, "cost">;
  files: string[];
  denied: Refusal[];
}

const lineOf = (tool: string, args: Record<string, unknown>): string =>
  `${tool} ${oneLine(mainArgument(args) ?? JSON.stringify(args))}`;

/** What the runs of this process did, for a script to read and for a person to watch. */
export class RunReport {
  /** The answer that fitted the schema in the last run. */
  answer?: { value: unknown };
  readonly #startedAt = Date.now();
  readonly #changers: Entry[] = [];
  readonly #denied: Refusal[] = [];
  readonly #warn: (line: string) => void;
  readonly #progress?: (line: string) => void;
  #turns = 0;
  #usage = NO_USAGE;

  constructor(warn: (line: string) => void, progress?: (line: string) => void) {
    this.#warn = warn;
    this.#progress = progress;
  }

  get tally(): Tally {
    const { cost, ...usage } = this.#usage;
    const files = restorationsOf([], this.#changers.flatMap(changesOf)).map(({ path }) => path);
    return { turns: this.#turns, cost: cost.total, usage, files: files.sort(), denied: this.#denied };
  }

  get closingLine(): string | undefined {
    return closingLine(this.#changers);
  }

  take(change: Change): void {
    const { happening, before, added } = change;
    const refusal = refusalIn(change);
    if (refusal) this.#noteRefusal(refusal);
    for (const entry of added) this.#count(entry);
    if (happening.type === "trace.started") this.answer = undefined;
    else if (happening.type === "answer.checked" && !happening.problem)
      this.answer = { value: happening.value ?? null };
    else if (happening.type === "tool.launched" && this.#progress) {
      const open = callAt(before.activity.calls, happening.actor);
      if (open) this.#progress(`> ${lineOf(open.call.name, open.args)}`);
    } else if (happening.type === "summary.started") this.#progress?.("Summarising the conversation");
    else if (happening.type === "trace.settled" && this.#progress) {
      const spent = `${plural(this.#turns, "turn")}, ${elapsed(Date.now() - this.#startedAt)}, ${costWords(this.#usage)}`;
      this.#progress(`Run ${happening.outcome}: ${spent}, ${plural(this.tally.files.length, "file")} changed`);
    }
  }

  #count(entry: Entry): void {
    const usage = usageOf(entry);
    if (usage) this.#usage = addUsage(this.#usage, usage);
    if (entry.type !== "message") return;
    const { message } = entry;
    if (isChangeOfRun(entry)) this.#changers.push(entry);
    if (message.role === "assistant" && message.stopReason !== "error") this.#turns++;
    if (!this.#progress) return;
    if (message.role === "assistant" && message.stopReason === "toolUse" && textOf(message.content).trim())
      this.#progress(oneLine(textOf(message.content)));
    if (message.role === "toolResult" && message.isError && !isDenial(entry.refused))
      this.#progress(`${message.toolName} failed: ${oneLine(textOf(message.content).trim().split("\n").at(-1) ?? "")}`);
  }

  #noteRefusal(refusal: Refusal): void {
    this.#denied.push(refusal);
    this.#warn(`Refused: ${lineOf(refusal.tool, refusal.arguments)} (${oneLine(refusal.reason)})`);
  }
}
